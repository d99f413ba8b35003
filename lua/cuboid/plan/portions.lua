---Cuts work that needs every fact or leaf cell into portions, so that few are in memory at once.
local cells = require "cuboid.plan.cells"
local data = require "cuboid.schema.data"
local derived = require "cuboid.plan.derived"
local fields = require "cuboid.schema.field"
local live = require "cuboid.plan.live"
local segments = require "cuboid.plan.segments"
local where = require "cuboid.plan.where"

local M = {}

M.VALUE_BYTES = 48 -- of a file's budget, for a value that is only kept

local MOST_GROUPS, COUNT = 1 << 14, "\1count"
local BLOCKS_AT_ONCE = 1024 -- portions of this size work in the same memory, one after another

---How a total may be cut.
---@class cuboid.Cutting
---@field kept table<string, true>? the dimensions whose portions would not add up; nil for all
---@field shown cuboid.Field[]? those may still be cut between the members of these fields

---@param cube cuboid.Cube
---@param bytes integer for each row
---@return integer? rows that a file's budget allows; nil where the cube has no more
function M.allowed(cube, bytes)
  local workspace = cube.workspace
  local budget = workspace.gate and workspace.gate.budget
  local rows = budget and math.max(budget // bytes // 1024, 1) * workspace.block_rows
  return rows and derived.rows_stored(cube) > rows and not live.has_sources(workspace) and rows or nil
end

---@param cube cuboid.Cube
---@param copies integer of each leaf cell: one for a formula, and two for a plan
---@return integer? cells likewise
function M.cells_allowed(cube, copies)
  local rows = M.allowed(cube, copies * (64 + 24 * #cube.axes))
  return rows and math.min(rows, BLOCKS_AT_ONCE * cube.workspace.block_rows)
end

---@param axis cuboid.Axis
---@param shown cuboid.Field[]? where given, no member of these may be parted
---@return cuboid.Field? finest the finest field that has few enough members to be looked at one by one
local function field_to_cut(axis, shown)
  local finest
  for _, field in ipairs(axis.dimension.definition.kind ~= "parent_child" and axis.fields or {}) do
    local may_cut = shown and cells.source_of(shown, field) or not (shown or field.attribute)
    local groups = may_cut and fields.is_within_grain(field) and #derived.grouping(field) or math.huge
    if groups <= MOST_GROUPS and groups > (finest and #derived.grouping(finest) or 1) then finest = field end
  end
  return finest
end

---@class cuboid.Portion
---@field filters { axis: cuboid.Axis, column: string, selection: core.Selection }[]
---@field rows integer
---@field reads integer how many times over its rows may yet be decoded

---@param cube cuboid.Cube
---@param source cuboid.Cells
---@param whole cuboid.Portion
---@param field cuboid.Field
---@param rows integer
---@return cuboid.Portion[]
local function cut(cube, source, whole, field, rows)
  local grouping, filters = derived.grouping(field), segments.joined(source.filters or {}, whole.filters)
  local counted = cells.group(
    cube.engine,
    data.merged(source, { filters = filters }),
    { field },
    { { name = COUNT, reduce = "count" } }
  )
  local frame, counts, total = counted.frame, {}, 0
  local groups = field.attribute and grouping:groups(field.axis.dimension.outline:everything())
  frame = groups and frame or frame:rank(field.name, field.name, grouping)
  for row = 1, #frame do
    counts[frame:value(field.name, row)], total = frame:value(COUNT, row), total + frame:value(COUNT, row)
  end
  -- Facts are partitioned by time. Each portion of another dimension may decode most of them again.
  local is_time = field.axis.dimension.definition.time and not field.attribute
  rows = math.max(rows, total // (is_time and 2 + cube.workspace.block_rows or whole.reads))
  local portions, codes, filled = {}, {}, 0
  for code = 0, #grouping - 1 do
    local count = counts[groups and groups[code + 1] or code] or 0
    codes[#codes + 1], filled, total = code, filled + count, total - count
    if filled >= rows and total > 0 or code == #grouping - 1 then
      local column = assert(cells.source_of(source.fields, field)).name
      local filter = { axis = field.axis, column = column, selection = grouping:members(codes) }
      portions[#portions + 1], codes, filled =
        { filters = segments.joined(whole.filters, { filter }), rows = filled }, {}, 0
    end
  end
  for _, portion in ipairs(portions) do
    portion.reads = is_time and whole.reads or whole.reads // #portions
  end
  return portions
end

---Cuts along one dimension, and along the next where a portion is still far too large.
---@param cube cuboid.Cube
---@param source cuboid.Cells
---@param rows integer
---@param cutting cuboid.Cutting
---@return cuboid.Portion[]? nil where it fits, or cannot be cut
function M.of_source(cube, source, rows, cutting)
  local portions = { { filters = {}, rows = math.maxinteger, reads = 2 + cube.workspace.block_rows // 64 } }
  local function divided(portion, axis)
    if portion.rows // 2 <= rows or portion.reads <= 1 then return { portion } end
    local is_kept = not cutting.kept or cutting.kept[axis.name]
    local field = field_to_cut(axis, is_kept and (cutting.shown or {}) or nil)
    local from = field and cells.source_of(source.fields, field)
    local parts = field and from and not from.attribute and cut(cube, source, portion, field, rows) or { portion }
    if not parts[2] then parts[1].filters = portion.filters end
    return parts
  end
  for _, leaf in ipairs(cells.in_scan_order(cube.leaves)) do
    local finer = {}
    for _, portion in ipairs(portions) do
      local parts = divided(portion, leaf.axis)
      table.move(parts, 1, #parts, #finer + 1, finer)
    end
    portions = finer
  end
  return portions[2] and portions
end

---@param query cuboid.Query
---@param rows integer
---@param cutting cuboid.Cutting
---@return cuboid.Scopes[]? nil where the query fits, or cannot be cut
function M.of(query, rows, cutting)
  local portions, all = M.of_source(query.cube, cells.of_facts(query.cube, query.scopes), rows, cutting), {}
  for i, portion in ipairs(portions or {}) do
    all[i] = query.scopes
    for _, filter in ipairs(portion.filters) do
      local scope = query.scopes[filter.axis]
      local selection = scope and filter.selection & scope.selection or filter.selection
      all[i] = where.with(all[i], filter.axis, where.of_members(filter.axis, selection))
    end
  end
  return portions and all
end

---For work on leaf cells, which is quicker in portions wherever there may be many, budget or not.
---@param query cuboid.Query
---@param kept fun(): table<string, true>
---@return cuboid.Scopes[]?
function M.of_cells(query, kept)
  local cube, space = query.cube, 1.0
  for _, axis in ipairs(cube.axes) do
    space = space * #(query.scopes[axis] and query.scopes[axis].selection or axis.dimension.outline)
  end
  local most, rows = BLOCKS_AT_ONCE * cube.workspace.block_rows, M.cells_allowed(cube, 1)
  if space > most and derived.rows_stored(cube) > most and not live.has_sources(cube.workspace) then
    rows = rows or most
  end
  return rows and M.of(query, rows, { kept = kept() })
end

---@param leaves cuboid.Leaves?
---@param cutting cuboid.Cutting
---@return cuboid.Cutting cutting which leaves alone the dimensions that their formulas read along
function M.apart_from(leaves, cutting)
  local reached, shown = leaves and leaves.reached() or {}, {}
  for _, field in ipairs(cutting.shown) do
    shown[#shown + 1] = not reached[field.axis.name] and field or nil
  end
  return { kept = cutting.kept and data.merged(cutting.kept, reached), shown = shown }
end

---@param query cuboid.Query
---@param scopes cuboid.Scopes
---@param wanted cuboid.Field[]
---@return cuboid.Query query for one total of one portion
function M.narrowed(query, scopes, wanted)
  local part = data.merged(query, { scopes = data.merged(scopes), fields = wanted })
  part.memo, part.scopes.leaves_in = nil, query.scopes.leaves_in
  return part
end

---Groups the cells that each portion gives, and those of the ones before it.
---@generic T
---@param engine core.Engine
---@param portions T[]
---@param values cuboid.Reduction[]
---@param cells_of fun(portion: T): cuboid.Cells
---@return cuboid.Cells
function M.merged(engine, portions, values, cells_of)
  local frames, held, rows, merged_rows = {}, {}, 0, 0
  for i, portion in ipairs(portions) do
    local part = cells_of(portion)
    frames[#frames + 1], held, rows = part.frame, part.fields, rows + #part.frame
    if rows > 2 * merged_rows or i == #portions then
      frames = { cells.frame_with(cells.group(engine, { frame = frames, fields = held }, held, values), held) }
      rows, merged_rows = #frames[1], #frames[1]
    end
  end
  return { frame = frames[1], fields = held }
end

---Gives each total of a measure from its portions, if it has any. Their values add up, or are for different cells.
---@param query cuboid.Query
---@param measure cuboid.Measure
---@param portions_for fun(wanted: cuboid.Field[]): cuboid.Scopes[]?
---@param prepare fun(query: cuboid.Query, portion: cuboid.Scopes?): fun(wanted: cuboid.Field[]): cuboid.Cells
---@return fun(wanted: cuboid.Field[]): cuboid.Cells
function M.prepare(query, measure, portions_for, prepare)
  local sum, whole = { { name = measure.name, column = measure.name, reduce = "sum" } }, nil
  return function(wanted)
    local portions = portions_for(wanted)
    if portions then
      local function cells_of(scopes) return prepare(M.narrowed(query, scopes, wanted), scopes)(wanted) end
      return M.merged(query.cube.engine, portions, sum, cells_of)
    end
    whole = whole or prepare(query)
    return whole(wanted)
  end
end

return M
