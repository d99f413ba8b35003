---Cells: a frame that knows which fields its columns of members stand for.
local check = require "cuboid.schema.check"
local core = require "cuboid.core"
local derived = require "cuboid.plan.derived"
local fields = require "cuboid.schema.field"
local layers = require "cuboid.plan.layer"
local live = require "cuboid.plan.live"
local partitions = require "cuboid.plan.partitions"
local segment_lists = require "cuboid.plan.segments"
local trace = require "cuboid.plan.trace"

local M = {}

---@class cuboid.Cells
---@field frame core.Frame|core.Frame[] one frame, or a cube's segments
---@field fields cuboid.Field[] each is a column of that name
---@field filters cuboid.Scopes? still to be applied to the segments
---@field title string? what an explanation calls the segments
---@field are_facts boolean?
---@field groupings table<cuboid.Field, core.Grouping>? to use in place of those fields' own
---@field after_scan fun(counts: table)? is told what a scan of them read

---A value for `core.group`.
---@class cuboid.Reduction
---@field name string
---@field column string?
---@field reduce string
---@field fraction number?
---@field of table?

---The field in `held` from which `wanted` can be told: itself, if it is there.
---@param held cuboid.Field[]
---@param wanted cuboid.Field
---@return cuboid.Field?
function M.source_of(held, wanted)
  local found
  for i = 1, #held do
    local field = held[i]
    if field == wanted then return field end
    found = found or fields.determines(field, wanted) and field or nil
  end
  return found
end

---@param held cuboid.Field[]
---@param wanted cuboid.Field[]
---@return boolean
function M.can_give(held, wanted)
  for i = 1, #wanted do
    if not M.source_of(held, wanted[i]) then return false end
  end
  return true
end

---Time goes first, as facts are partitioned by it.
---@param wanted cuboid.Field[]
---@return cuboid.Field[]
function M.in_scan_order(wanted)
  local ordered = {}
  for _, field in ipairs(wanted) do
    table.insert(ordered, field.axis.dimension.definition.time and 1 or #ordered + 1, field)
  end
  return ordered
end

---The fields that no other determines: a month says which year it is in.
---@param wanted cuboid.Field[]
---@return cuboid.Field[]
function M.essential(wanted)
  if #wanted <= 1 then return { wanted[1] } end
  local kept = {}
  for i, field in ipairs(wanted) do
    local needed = true
    for j, other in ipairs(wanted) do
      if j ~= i and fields.determines(other, field) and (j < i or not fields.determines(field, other)) then
        needed = false
      end
    end
    if needed then kept[#kept + 1] = field end
  end
  return M.in_scan_order(kept)
end

---The same, but a dimension's fields keep their order: a stepwise plan follows the hierarchy of its last level.
---@param wanted cuboid.Field[]
---@return cuboid.Field[]
function M.essential_in_order(wanted)
  local kept, last = M.essential(wanted), {}
  for i, field in ipairs(kept) do
    for place, other in ipairs(wanted) do
      if other == field or not other.attribute and fields.determines(field, other) then last[field] = place end
    end
    for j = 1, i - 1 do
      if kept[j].axis == field.axis and last[kept[j]] > last[kept[i]] then
        kept[i], kept[j] = kept[j], kept[i]
      end
    end
  end
  return kept
end

---A key for `core.group` that gives `field` from the cells.
---@param cells cuboid.Cells
---@param field cuboid.Field
---@return table
function M.key(cells, field)
  local source = assert(M.source_of(cells.fields, field))
  local grouping = cells.groupings and cells.groupings[field] or not source.attribute and derived.grouping(field) or nil
  return { column = source.name, name = field.name, grouping = grouping }
end

---Text that only these fields have. Names will not do: a tree and its leaves share one.
---@param held cuboid.Field[]
---@return string
function M.identity(held) return ("%p"):rep(#held):format(table.unpack(held)) end

---Keys for a frame that has these columns already.
---@param held cuboid.Field[]
---@return table[]
function M.keys(held)
  local keys = {}
  for i, field in ipairs(held) do
    keys[i] =
      { column = field.name, name = field.name, grouping = not field.attribute and derived.grouping(field) or nil }
  end
  return keys
end

---Groups by the essential ones of `wanted`.
---@param engine core.Engine
---@param cells cuboid.Cells
---@param wanted cuboid.Field[]
---@param values cuboid.Reduction[]?
---@return cuboid.Cells
function M.group(engine, cells, wanted, values)
  local essential, keys = M.essential(wanted), {}
  local is_by_leaf = cells.are_facts and #essential == #cells.fields
  for i, field in ipairs(essential) do
    keys[i], is_by_leaf = M.key(cells, field), is_by_leaf and field.is_leaf
  end
  local counts = cells.title and (cells.after_scan or trace.current) and {} or nil
  local started = trace.current and core.clock()
  local frame = (is_by_leaf and core.leaves or core.group)(engine, cells.frame, keys, values, cells.filters, counts)
  if is_by_leaf then frame = frame:project(frame:columns()) end -- without the facts' blocks
  if cells.after_scan then
    cells.after_scan(counts --[[@as table]])
  end
  if started then
    local step = counts or {}
    local by = #keys > 0 and "by " .. table.concat(check.names(keys), ", ") or "to one total"
    step.what = (cells.title and "scan " .. cells.title or "roll up") .. " " .. by
    step.rows, step.seconds = #frame, core.clock() - started
    trace.note(step)
  end
  return { frame = frame, fields = essential }
end

---The cells' frame, with a column for each of `wanted`.
---@param cells cuboid.Cells
---@param wanted cuboid.Field[]
---@return core.Frame
function M.frame_with(cells, wanted)
  local frame = cells.frame --[[@as core.Frame]]
  for _, field in ipairs(wanted) do
    if not frame:has(field.name) then
      local key = M.key(cells, field)
      frame = frame:map(key.name, key.column, key.grouping)
    end
  end
  return frame
end

---@param frame core.Frame
---@param held cuboid.Field[]
---@param from string
---@param to string
---@return core.Frame frame with only these fields, and one column of values under another name
function M.renamed(frame, held, from, to)
  local columns, names = check.names(held), check.names(held)
  columns[#columns + 1], names[#names + 1] = from, to
  return frame:project(columns, names)
end

---Lines frames up: a row for each cell in which any has a value. Each of `columns` is in one frame at most.
---@param engine core.Engine
---@param frames core.Frame[]
---@param held cuboid.Field[]
---@param columns string[]
---@return core.Frame
function M.align(engine, frames, held, columns)
  local values = {}
  for i, column in ipairs(columns) do
    values[i] = { name = column, column = column, reduce = "sum" }
  end
  return M.frame_with(M.group(engine, { frame = frames, fields = held }, held, values), held)
end

---What a grid needs in order to name the members of some fields.
---@param held cuboid.Field[]
---@return cuboid.GridField[]
function M.labelled(held)
  local labelled = {}
  for i, field in ipairs(held) do
    local outline = field.axis.dimension.outline
    labelled[i] =
      { name = field.name, outline = outline, attribute = field.attribute, grouping = derived.grouping(field) }
  end
  return labelled
end

---A key for `frame:sort` that gives member order, with totals first.
---@param field cuboid.Field
---@param descending boolean?
---@return table
function M.order_key(field, descending)
  local grouping = not field.attribute and derived.grouping(field) or nil
  return { column = field.name, grouping = grouping, descending = descending, empty_first = true }
end

---@param held cuboid.Field[]
---@return table[]
function M.order_keys(held)
  local keys = {}
  for i, field in ipairs(held) do
    keys[i] = M.order_key(field)
  end
  return keys
end

---@param held cuboid.Field[]
---@param frame core.Frame
---@param row integer
---@return string the cell, for a message
function M.describe(held, frame, row)
  local parts = {}
  for i, field in ipairs(held) do
    local outline, id = field.axis.dimension.outline, frame:value(field.name, row) --[[@as integer]]
    local key, label
    if field.attribute then
      key = outline:value(field.attribute, id)
    else
      key, label = outline:member(id)
    end
    local aside = label and label ~= key and (" (%s)"):format(check.quote(label)) or ""
    parts[i] = ("%s = %s%s"):format(field.name, check.quote(key), aside)
  end
  return #parts > 0 and "at " .. table.concat(parts, ", ") or "in the cell that was asked for"
end

---@param cube cuboid.Cube
---@param segments core.Frame[] some of its facts
---@param scopes cuboid.Scopes
---@return cuboid.Cells
function M.of_segments(cube, segments, scopes)
  local frame = partitions.pruned(cube, segments, scopes, derived.grouping)
  return { frame = frame, fields = cube.leaves, filters = scopes, title = "the facts", are_facts = true }
end

---A cube's selected facts, less those that live sources answer for.
---@param cube cuboid.Cube
---@param scopes cuboid.Scopes
---@return cuboid.Cells
function M.of_facts(cube, scopes) return M.of_segments(cube, layers.segments(cube, live.reading(cube)), scopes) end

---@param cube cuboid.Cube
---@param facts cuboid.Cells from `of_facts`
---@param measures cuboid.Measure[]
---@param reason string why no grouping in the database will do
---@return cuboid.Cells facts with the rows of the live sources
function M.with_live_rows(cube, facts, measures, reason)
  local reading = live.reading(cube)
  if reading then
    facts.frame = segment_lists.joined(facts.frame, reading:facts(cube, facts.filters, measures, reason))
  end
  return facts
end

return M
