---Spreading an amount over the leaves of a slice, around the cells and totals that are held.
local ascent = require "cuboid.plan.ascent"
local cells = require "cuboid.plan.cells"
local check = require "cuboid.schema.check"
local core = require "cuboid.core"
local layers = require "cuboid.plan.layer"
local shapes = require "cuboid.write.shape"
local slices = require "cuboid.plan.slices"
local steps = require "cuboid.plan.step"
local transactions = require "cuboid.write.transaction"
local trees = require "cuboid.formula.tree"
local where = require "cuboid.plan.where"
local writes = require "cuboid.write.cells"

local M = {}

local VALUE, SIGN = layers.VALUE, "\1weight"
local MOST_PLACES, MOST_HOLDS = 18, 10000
local COMMON_OPTIONS = { method = "string", hold = "table", round = "integer" }
local of = trees.of

---@class cuboid.Spreading
---@field cube cuboid.Cube
---@field measure cuboid.Measure
---@field places integer?
---@field frozen cuboid.Scopes[]

---@param cube cuboid.Cube
---@param frame core.Frame
---@param scopes cuboid.Scopes
---@return core.Frame frame with SIGN if the cube has signs, and without the leaves that the slice's total leaves out
local function signed(cube, frame, scopes)
  if frame:has(SIGN) then frame = layers.compute(cube, frame, SIGN, trees.number(1)) end
  for _, axis in ipairs(cube.axes) do
    if ascent.is_needed(axis, {}) then
      if not frame:has(SIGN) then frame = layers.compute(cube, frame, SIGN, trees.number(1)) end
      frame = ascent.carry(
        { cube = cube, scopes = scopes, fields = {} },
        { frame = frame, fields = {} },
        axis,
        {},
        { SIGN }
      ).frame
    end
  end
  return frame
end

---@param cube cuboid.Cube
---@param frame core.Frame
---@param operator "*"|"/"
---@return core.Frame frame with VALUE multiplied or divided by any SIGN
local function by_sign(cube, frame, operator)
  return frame:has(SIGN) and layers.compute(cube, frame, VALUE, of(operator, VALUE, SIGN)) or frame
end

---@param cube cuboid.Cube
---@param frame core.Frame
---@param tree cuboid.Tree?
---@return core.Frame frame at most one row, with the sum as VALUE
local function sum_of(cube, frame, tree)
  frame = tree and layers.compute(cube, frame, VALUE, tree) or frame
  return core.group(cube.engine, frame, nil, { { name = VALUE, column = VALUE, reduce = "sum" } })
end

---@param cube cuboid.Cube
---@param frame core.Frame from `signed`
---@return core.Frame frame at most one row, with the signed sum as VALUE
local function total_of(cube, frame) return sum_of(cube, by_sign(cube, frame, "*")) end

---@param job cuboid.Spreading
---@param shape core.Frame from `signed`
---@param amount core.Frame a total
---@return core.Frame? frame nil where the shape adds up to nothing
local function shared_out(job, shape, amount)
  local cube = job.cube
  shape = by_sign(cube, shape, "*")
  local whole = sum_of(cube, shape):value(VALUE, 1) or 0
  local size = sum_of(cube, shape, { op = "call", name = "abs", trees.name(VALUE) }):value(VALUE, 1) or 0
  if math.abs(whole) <= size * 1e-13 then return nil end
  return by_sign(cube, shape:apportion(VALUE, amount, cells.order_keys(cube.leaves), job.places), "/")
end

---@param cube cuboid.Cube
---@param amount core.Frame a total
---@param taken core.Frame from `signed`, or a total
---@return core.Frame frame what is left of the amount
local function less(cube, amount, taken)
  local negated = layers.compute(cube, total_of(cube, taken), VALUE, of("neg", VALUE))
  return core.group(cube.engine, { amount, negated }, nil, { { name = VALUE, column = VALUE, reduce = "sum" } })
end

---@param cube cuboid.Cube
---@param holds any
---@param scopes cuboid.Scopes
---@return cuboid.Scopes[] frozen those whose leaves stay as they are
---@return { scopes: cuboid.Scopes, size: number, number: integer }[] above totals that hold the slice, smallest first
local function sorted_holds(cube, holds, scopes)
  local frozen, above, listed = {}, {}, check.list(holds, 'option "hold"')
  check.limit(#listed, MOST_HOLDS, "holds", "the spread")
  for number, slice in ipairs(listed) do
    local held, is_above, is_larger, size = writes.scopes(cube, slice), true, false, 1.0
    for _, axis in ipairs(cube.axes) do
      local leaves, target = writes.leaves(cube, axis, held[axis]), writes.leaves(cube, axis, scopes[axis])
      is_above, is_larger, size = is_above and #(target - leaves) == 0, is_larger or #leaves > #target, size * #leaves
    end
    if not (is_above and is_larger) then
      frozen[#frozen + 1] = held
    else
      above[#above + 1] = { scopes = held, size = size, number = number }
    end
  end
  table.sort(above, function(a, b) return a.size < b.size or a.size == b.size and a.number < b.number end)
  return frozen, above
end

---Scales a held total's other cells by what the writes so far have done to it.
---@param job cuboid.Spreading
---@param hold { scopes: cuboid.Scopes, number: integer }
---@param written core.Frame
---@return core.Frame frame `written`, and those cells
local function keep_total(job, hold, written)
  local cube = job.cube
  local changed = signed(cube, written:split(hold.scopes), hold.scopes)
  local moved = total_of(cube, layers.compute(cube, changed, VALUE, of("-", VALUE, layers.UNDER)))
  local free =
    slices.split(job.cube, job.frozen, signed(cube, writes.current(cube, job.measure, hold.scopes), hold.scopes))
  table.insert(job.frozen, hold.scopes)
  if (moved:value(VALUE, 1) or 0) == 0 then return written end
  local amount = less(cube, total_of(cube, free), moved)
  local scaled = #free > 0 and shared_out(job, free, amount)
    or check.fail(
      "hold %d cannot be met: it has no other free cells with values to make up the change; "
        .. "release a hold, or change the amount",
      hold.number
    )
  return core.concat(cube.engine, { written, scaled:project(layers.columns(cube, VALUE, layers.UNDER)) })
end

---@param cube cuboid.Cube
---@param stage cuboid.Stage
---@param scopes cuboid.Scopes
---@return boolean whether the `where` of each step leaves out the whole slice, as one for balances does expenses
local function passes_by(cube, stage, scopes)
  for _, step in ipairs(stage.steps) do
    local is_apart = false
    for _, scope in ipairs(where.resolve_defined(cube, step.where or {})) do
      is_apart = is_apart or #(writes.leaves(cube, scope.axis, scopes[scope.axis]) & scope.selection) == 0
    end
    if not is_apart then return false end
  end
  return true
end

---A plan does nothing along a dimension that is at a leaf, so within one month a closing balance is a plain sum.
---@param cube cuboid.Cube
---@param measure cuboid.Measure
---@param scopes cuboid.Scopes
---@return boolean
local function is_plain_sum(cube, measure, scopes)
  local plan = measure.plan or {}
  if measure.aggregate ~= "sum" or type(plan) == "function" then return false end
  for _, stage in ipairs(plan) do
    local is_idle = not stage.axis or steps.is_idle({ cube = cube, scopes = scopes, fields = {} }, stage.axis, {})
    if not (is_idle or passes_by(cube, stage, scopes)) then return false end
  end
  return true
end

---@param cube cuboid.Cube
---@param options any
---@return table options
---@return function method
local function method_of(cube, options)
  check.type(options, "nil|table", "the options of a spread")
  local name = options and options.method or "proportional"
  local built_in, allowed, common = shapes.BUILT_IN[name], {}, {}
  if not (built_in or cube.workspace.spread_methods[name]) then
    local known = check.sorted_keys(cube.workspace.spread_methods)
    check.choice(
      name,
      table.move(known, 1, #known, #check.sorted_keys(shapes.BUILT_IN) + 1, check.sorted_keys(shapes.BUILT_IN)),
      'option "method"'
    )
  end
  for _, listed in ipairs { COMMON_OPTIONS, built_in and built_in.options } do
    for option, types in pairs(listed) do
      allowed[option], common[option] = types, options and options[option]
    end
  end
  check.options(built_in and options or common, allowed, "a spread by the method " .. check.quote(name))
  if common.round and (common.round < 0 or common.round > MOST_PLACES) then
    check.fail('option "round" must be from 0 to %d', MOST_PLACES)
  end
  return options or {}, built_in and built_in.shape or cube.workspace.spread_methods[name].definition
end

---@param job cuboid.Spreading
---@param shape core.Frame
---@param current core.Frame
---@param scopes cuboid.Scopes
---@param amount core.Frame
---@return core.Frame frame the slice's writes
local function spread_over(job, shape, current, scopes, amount)
  local cube = job.cube
  local free, frozen = slices.split(job.cube, job.frozen, signed(cube, current, scopes))
  local left = less(cube, amount, frozen)
  shape = slices.split(job.cube, job.frozen, signed(cube, shape, scopes))
  if #shape == 0 and #frozen > 0 and left:value(VALUE, 1) == 0 then return writes.replacing(cube, free, shape) end
  if #shape == 0 and #job.frozen > 0 then
    check.fail "the holds cannot be met: they leave no cell to take the amount; release a hold, or give a basis"
  end
  if #shape == 0 then
    check.fail(
      '%s is empty there, so it has no shape to follow; spread it with a "basis", or with method = "even"',
      job.measure.title
    )
  end
  local is_there = left:value(VALUE, 1) == 0 and total_of(cube, free):value(VALUE, 1) == 0
  local new = shared_out(job, shape, left)
    or is_there and free
    or check.fail 'the shape adds up to zero, so it cannot be scaled; give a "basis", or use method = "even"'
  return writes.replacing(cube, free, new)
end

---A filter is signed up to its leaves' common ancestor, which moves if a parent gains or loses its own leaf.
---@param cube cuboid.Cube
---@param totals cuboid.Scopes[] those that must read back
---@param write fun(): integer
---@return integer written
local function under_same_signs(cube, totals, write)
  local depends_on_facts = false
  local function tops()
    local found = {}
    for _, scopes in ipairs(totals) do
      for _, scope in ipairs(scopes) do
        local function leaves()
          depends_on_facts = true
          return where.leaves(cube, scope.axis, scope)
        end
        found[#found + 1] = scope.axis.dimension.outline:signed() and (where.top(cube, scope, leaves) or -1) or nil
      end
    end
    return table.concat(found, " ")
  end
  local before = tops()
  if not depends_on_facts then return write() end
  return transactions.run(cube.workspace, true, function()
    local written = write()
    if tops() ~= before then
      check.fail "the spread would add or clear a parent's own leaf, which changes its total's signs; name one member"
    end
    return written
  end)
end

---@param cube cuboid.Cube
---@param name string
---@param slice table
---@param amount number
---@param options table?
---@return integer written
function M.spread(cube, name, slice, amount, options)
  local measure = writes.writable(cube, name)
  writes.check_number(amount, "the amount")
  local method
  options, method = method_of(cube, options)
  local repeats = options.method == "repeat"
  local scopes, version = writes.scopes(cube, slice), cube.workspace.version
  if not repeats and not is_plain_sum(cube, measure, scopes) then
    check.fail(
      "%s is not a plain sum, so an amount cannot be shared among its leaves; "
        .. 'write each leaf, or spread with method = "repeat"',
      measure.title
    )
  end
  local frozen, above = sorted_holds(cube, options.hold, scopes)
  for _, hold in ipairs(above) do
    if not is_plain_sum(cube, measure, hold.scopes) then
      check.fail("%s is not a plain sum, so its totals cannot be held; hold leaves instead", measure.title)
    end
  end
  local job = { cube = cube, measure = measure, places = options.round, frozen = frozen }
  local current, extent = writes.current(cube, measure, scopes)
  local total = layers.compute(cube, core.frame(cube.engine, 1), VALUE, writes.constant(amount))
  if
    options.round
    and layers
        .compute(cube, total, VALUE, { op = "call", name = "round", trees.name(VALUE), trees.number(options.round) })
        :value(VALUE, 1)
      ~= amount
  then
    check.fail('the amount %s has more than %d decimal places; round it, or raise "round"', amount, options.round)
  end
  local shape = shapes.of({ cube = cube, scopes = scopes, current_cells = current }, method, options)
  if cube.workspace.version ~= version then check.fail "a spread's method changed the workspace; it may only read" end

  local written
  if repeats then
    local each = layers.compute(cube, slices.split(job.cube, job.frozen, shape), VALUE, writes.constant(amount))
    written = writes.replacing(cube, slices.split(job.cube, job.frozen, current), each)
  else
    written = spread_over(job, shape, current, scopes, total)
  end
  local is_whole = not (frozen[1] or above[1]) and written:shares(current, layers.columns(cube))
  table.insert(job.frozen, scopes)
  for _, hold in ipairs(above) do
    written = keep_total(job, hold, written)
  end
  local function write() return writes.write(cube, measure, written, is_whole and extent or nil) end
  return repeats and write() or under_same_signs(cube, job.frozen, write)
end

---@param cube cuboid.Cube
---@param name string
---@param slice table
---@param value number?
---@return integer written
function M.set(cube, name, slice, value)
  local measure = writes.writable(cube, name)
  if value ~= nil then writes.check_number(value, "the value") end
  local ids = writes.named_leaf(cube, slice)
  local scopes = not ids and writes.scopes(cube, slice) or {}
  ids = ids or writes.selected_leaf(cube, scopes)
  if ids then return writes.set_leaf(cube, measure, ids, value) end
  return value == nil and writes.clear(cube, measure, scopes) or M.spread(cube, name, slice, value --[[@as number]])
end

return M
