---Live facts, as the planner sees them. While a call runs, `workspace.reading` has the methods below.
local attachments = require "cuboid.write.live.attachments"
local cells = require "cuboid.plan.cells"
local check = require "cuboid.schema.check"
local derived = require "cuboid.plan.derived"
local facts = require "cuboid.write.live.facts"
local members = require "cuboid.write.live.members"
local orders = require "cuboid.write.live.orders"
local pulled = require "cuboid.write.live.pulled"
local readings = require "cuboid.write.live.reading"
local slices = require "cuboid.write.live.slices"
local summaries = require "cuboid.plan.summary"
local trace = require "cuboid.plan.trace"

local M = {}

local MOST_STARTS = 1000

local Reading = {}

---@param cube cuboid.Cube a base cube
---@return core.Frame[] segments the stored facts that no source answers for
---@return cuboid.Attachment[] owners
function Reading.uncovered(_, cube) return slices.stored(cube), attachments.owners(cube) end

---Notes that the answer depends on every member of the axis.
---@param cube cuboid.Cube
---@param axis cuboid.Axis
---@return integer[] ids of the parents that have facts of their own in the sources that the call has touched
function Reading:parents_in(cube, axis)
  self.wanted[axis] = true
  members.catch_up(self, cube)
  return members.parents_of(self, cube, axis)
end

---Has the dimension gain the members of every source.
---@param dimension cuboid.Dimension
function Reading:list_members(dimension)
  members.list_all(self, function(axis) return axis.dimension == dimension end)
  readings.stop_if_stale(self)
end

---What a source says may change at any moment, so no answer that it has a part in is cached.
---@param reading cuboid.LiveReading
---@param cube cuboid.Cube
---@param owner cuboid.Attachment
local function touch(reading, cube, owner)
  cube.workspace.calls = cube.workspace.calls + 1
  members.touch(reading, cube, owner)
end

---A predicate is asked about a parent only once that is known to have facts, so it may yet select any of them.
---@param reading cuboid.LiveReading
---@param cube cuboid.Cube
---@param scopes table[]
---@return core.Filter[]
local function with_unasked(reading, cube, scopes)
  local widened = {}
  for i, scope in ipairs(scopes) do
    local axis = cube.axes[check.index_of(cube.axes, scope.column)]
    widened[i] = reading.tested[axis]
        and { column = scope.column, selection = scope.selection | derived.parents_at(axis.dimension, axis.grain) }
      or scope
  end
  return widened
end

---Calls `use` for each source that the scopes and the measures touch.
---@param reading cuboid.LiveReading
---@param cube cuboid.Cube
---@param scopes table[]
---@param measures cuboid.Measure[]
---@param use fun(owner: cuboid.Attachment, needs: cuboid.AxisNeed[], measures: cuboid.Measure[]): core.Frame
---@return core.Frame[]
local function from_each(reading, cube, scopes, measures, use)
  local frames = {}
  for _, owner in ipairs(attachments.owners(cube)) do
    local own = {}
    for _, measure in ipairs(measures) do
      own[#own + 1] = owner.serves[measure] ~= nil and measure or nil
    end
    local needs = own[1] and orders.needs(owner, scopes)
    if own[1] and not needs and next(reading.tested) and orders.needs(owner, with_unasked(reading, cube, scopes)) then
      touch(reading, cube, owner)
    end
    frames[#frames + 1] = needs and use(owner, needs, own) or nil
  end
  return frames
end

---Which leaves a cube has depends on all its facts. So a source that the call does not read must tell its own, if it
---may have some in the scope. A pulled summary can answer for it.
---@param cube cuboid.Cube
---@param axis cuboid.Axis
---@param scope cuboid.Scope?
function Reading:find_leaves(cube, axis, scope)
  self.wanted[axis] = true
  for _, owner in ipairs(attachments.owners(cube)) do
    if not self.touched[owner.saved] and orders.may_add_leaves(owner, axis, scope) then
      local summary = not self.is_fresh and pulled.holding(owner, axis)
      if summary then
        members.take_pulled(self, cube, summary)
      else
        touch(self, cube, owner)
      end
    end
  end
end

---From the last aggregate table that can serve, or else from the facts.
---@param reading cuboid.LiveReading
---@param cube cuboid.Cube
---@param owner cuboid.Attachment
---@param needs cuboid.AxisNeed[] for every axis, with what is shown
---@param measures cuboid.Measure[]
---@param wanted cuboid.Field[]
---@param written table<cuboid.Measure, core.Frame>
---@return core.Frame
local function from_database(reading, cube, owner, needs, measures, wanted, written)
  touch(reading, cube, owner)
  local lacking
  for i = #owner.aggregates, 0, -1 do
    local chosen, own = owner.aggregates[i] or owner, needs ---@type cuboid.Attachment, cuboid.AxisNeed[]?
    if chosen.is_aggregate then
      own, lacking = orders.of_aggregate(owner, chosen, needs, measures)
    end
    local order = own and { needs = orders.in_play(own), reductions = orders.reductions(chosen, measures) }
    if order then return facts.grouped(reading, chosen, order, written, wanted) end
  end
  return check.fail(
    "%s is an aggregate table by %s, so it cannot tell %s; attach the facts too, or leave out its slice",
    owner.title,
    owner.fields[1] and table.concat(check.names(owner.fields), ", ") or "nothing",
    lacking
  )
end

---What the sources add to a scan.
---@param query cuboid.Query
---@param wanted cuboid.Field[]
---@param measures cuboid.Measure[]
---@return core.Frame[] frames with the essential ones of `wanted`, and the columns that a summary has
function Reading:summarised(query, wanted, measures)
  local cube = query.cube
  return from_each(self, cube, query.scopes, measures, function(owner, needs, own)
    local written = facts.set_written_apart(cube, needs, own)
    local kept, summary
    if not (self.is_fresh or next(written)) then
      kept, summary = pulled.choose(owner, query, wanted, own)
    end
    if kept and summary then
      members.take_pulled(self, cube, summary)
      if trace.current then table.insert(trace.current.pulled, pulled.described(owner.saved, summary)) end
      return cells.group(cube.engine, kept, wanted, summaries.reductions(cube, own, false)).frame
    end
    orders.show(needs, wanted)
    return from_database(self, cube, owner, needs, own, wanted, written)
  end)
end

---The selected facts of the sources.
---@param cube cuboid.Cube
---@param scopes table[]
---@param measures cuboid.Measure[]
---@param reason string why they are needed one by one
---@return core.Frame[]
function Reading:facts(cube, scopes, measures, reason)
  return from_each(self, cube, scopes, measures, function(owner, needs, own)
    touch(self, cube, owner)
    return facts.rows(self, cube, owner, needs, own, reason)
  end)
end

---Each selected leaf's facts, reduced to one value under the measure's name.
---@param cube cuboid.Cube a base cube
---@param filters core.Filter[]
---@param measure cuboid.Measure
---@param reduce string
---@return core.Frame[]
function Reading:leaves(cube, filters, measure, reduce)
  return from_each(self, cube, filters, { measure }, function(owner, needs)
    if owner.is_aggregate then
      check.fail(
        "%s is an aggregate table, so the leaves under it cannot be written; attach the facts too",
        owner.title
      )
    end
    local reduction = orders.presence(measure)
    reduction.reduce = reduce
    touch(self, cube, owner)
    orders.show(needs, cube.leaves)
    return facts.grouped(self, owner, { needs = needs, reductions = { reduction } }, {}, cube.leaves)
  end)
end

---@param owner cuboid.Attachment
---@param held cuboid.Field[]
---@return cuboid.Pulled?
function Reading:pull(owner, held)
  return pulled.new(self, owner, held, function(needs, measures)
    orders.show(needs, held)
    return from_database(self, owner.cube, owner, needs, measures, held, {})
  end)
end

local metatable = { __index = Reading }

function metatable.__close(reading)
  reading.workspace.reading = reading.outer
  readings.close(reading)
end

---Runs `body` on one reading of the sources, and again whenever it has met new members. So `body` must change nothing
---before its last read.
---@param workspace cuboid.Shared
---@param live boolean? false for the stored facts alone; true to pass over pulled summaries
---@param body function
---@param ... any
---@return any ...
function M.run(workspace, live, body, ...)
  local outer = workspace.reading
  if outer and live == nil and outer.thread == coroutine.running() then return body(...) end
  local reading <close> = setmetatable(readings.new(workspace), metatable)
  reading.outer, reading.is_fresh, workspace.reading = outer, live, live ~= false and reading
  for _ = 1, MOST_STARTS do
    readings.install_members(reading)
    reading.is_stale = false
    local results = table.pack(pcall(body, ...))
    local fault = results[2]
    if not (results[1] or reading.is_stale) and live ~= false and type(fault) == "string" then
      local learnt, other = pcall(members.learn_from, reading, fault)
      fault = learnt and fault or other
    end
    if not reading.is_stale then
      if results[1] then return table.unpack(results, 2, results.n) end
      error(fault, 0)
    end
  end
  return check.fail("the live sources gained members %d times during one call; try again", MOST_STARTS)
end

return M
