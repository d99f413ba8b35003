---Summaries: a cube's facts grouped by some fields, holding what its measures need in order to be merged further.
local cells = require "cuboid.plan.cells"
local check = require "cuboid.schema.check"
local core = require "cuboid.core"
local derived = require "cuboid.plan.derived"
local portions = require "cuboid.plan.portions"
local recipes = require "cuboid.plan.recipe"
local segment_lists = require "cuboid.plan.segments"

local M = {}

---S1: it is read only after `refresh` has found it to match the stored facts and the outlines as they are.
---@class cuboid.Summary
---@field fields cuboid.Field[]
---@field segments core.Frame[]
---@field rows integer
---@field bytes integer
---@field outlines (core.Outline|false)[] by field: the last that it was seen to match; false where that is not at hand
---@field moves integer[] by field: those of that outline
---@field unseen core.Frame[]? segments of facts that it lacks; nil where it must be built anew
---@field merged_rows integer its rows when no two were of one cell
---@field pieces integer how many loads it has been added to since

local MOST_PIECES, BUDGET_PER_COLUMN = 16, 32

---@param cube cuboid.Cube
---@param measures cuboid.Measure[]
---@param from_facts boolean
---@return cuboid.Reduction[]
function M.reductions(cube, measures, from_facts)
  local values = {}
  for _, measure in ipairs(measures) do
    local recipe = recipes.of_measure(cube, measure)
    local own = recipe and (from_facts and recipe.from_values or recipe.from_cells) or {}
    if measure.of then own[1] = { name = measure.name, column = measure.name, reduce = "max" } end
    table.move(own, 1, #own, #values + 1, values)
  end
  return values
end

---How many columns of values a summary has; with none, it would be of no use.
---@param cube cuboid.Cube
---@return integer
function M.value_count(cube) return #M.reductions(cube, cube.measures, true) end

---@param cube cuboid.Cube
---@param from cuboid.Cells
---@param from_facts boolean
---@param fields cuboid.Field[]
---@return core.Frame[] segments
local function summarise(cube, from, from_facts, fields)
  local keys, values, possible, segments = {}, M.reductions(cube, cube.measures, from_facts), 1.0, {}
  for i, field in ipairs(fields) do
    keys[i], possible = cells.key(from, field), possible * #derived.grouping(field)
  end
  if #fields == 0 then return { core.group(cube.engine, from.frame, keys, values) } end
  local most = portions.allowed(cube, BUDGET_PER_COLUMN * (#keys + #values))
  -- Where the facts outnumber the possible cells, a portion may have more of them.
  local rows = most and possible > most and math.floor(most * math.max(derived.size_of(from.frame).rows / possible, 1))
  local parts = rows and portions.of_source(cube, from, rows, { shown = fields })
  for _, part in ipairs(parts or { {} }) do
    local frame <close> = core.group(cube.engine, from.frame, keys, values, part.filters)
    local made = segment_lists.of_frame(cube, frame, fields)
    segments = segment_lists.joined(segments, most and segment_lists.moved_to_file(cube, made) or made)
  end
  return segments
end

---@param summary cuboid.Summary
local function note_outlines(summary)
  local outlines, moves = {}, {}
  for i, field in ipairs(summary.fields) do
    outlines[i] = field.axis.dimension.outline
    moves[i] = outlines[i]:moves()
  end
  summary.outlines, summary.moves = outlines, moves
end

---@param summary cuboid.Summary
---@param segments core.Frame[]
---@param pieces integer
local function settle(summary, segments, pieces)
  local size = derived.size_of(segments)
  note_outlines(summary)
  summary.segments, summary.rows, summary.bytes = segments, size.rows, size.bytes
  summary.unseen, summary.pieces = {}, pieces
  if pieces == 0 then summary.merged_rows = size.rows end
end

---@param cube cuboid.Cube
---@param summary cuboid.Summary
---@param parents cuboid.Summary[] up to date
local function build(cube, summary, parents)
  local smallest
  for _, parent in ipairs(parents) do
    if cells.can_give(parent.fields, summary.fields) and not (smallest and smallest.rows < parent.rows) then
      smallest = parent
    end
  end
  local from =
    { frame = smallest and smallest.segments or cube.stored, fields = smallest and smallest.fields or cube.leaves }
  settle(summary, summarise(cube, from, not smallest, summary.fields), 0)
end

---Its pieces may take back values that were overwritten, which only exact sums can do without loss.
---@param cube cuboid.Cube
---@param summary cuboid.Summary
---@return boolean
local function turns_to_doubles(cube, summary)
  local all = segment_lists.joined(summary.segments, summary.unseen)
  for _, measure in ipairs(cube.measures) do
    local is_lost = measure.aggregate == "sum" and not core.adds_exactly(cube.engine, all, measure.name)
    if is_lost and core.adds_exactly(cube.engine, summary.segments, measure.name) then return true end
  end
  return false
end

---@param cube cuboid.Cube
---@param summary cuboid.Summary
local function catch_up(cube, summary)
  if turns_to_doubles(cube, summary) then return build(cube, summary, {}) end
  local added = summarise(cube, { frame = summary.unseen, fields = cube.leaves }, true, summary.fields)
  local segments = segment_lists.joined(summary.segments, added)
  if summary.pieces < MOST_PIECES and derived.size_of(segments).rows < 2 * summary.merged_rows then
    return settle(summary, segments, summary.pieces + 1)
  end
  settle(summary, summarise(cube, { frame = segments, fields = summary.fields }, false, summary.fields), 0)
end

---Members that were only added leave it right; one that moved, or changed an attribute, does not.
---@param summary cuboid.Summary
local function follow_members(summary)
  local is_same = true
  for i, field in ipairs(summary.unseen and summary.fields or {}) do
    local outline, former = field.axis.dimension.outline, summary.outlines[i]
    if outline:moves() ~= summary.moves[i] and not field.is_leaf then
      if not (former and derived.grouping(field):agrees(derived.grouping(field, former))) then summary.unseen = nil end
    end
    is_same = is_same and outline == former
  end
  if not is_same then note_outlines(summary) end
end

---@param a cuboid.Summary
---@param b cuboid.Summary
---@return boolean
local function is_smaller(a, b) return a.rows < b.rows end

---Has every summary that can do so add what it lacks. Those that must be built anew wait until they are needed.
---@param cube cuboid.Cube a base cube
---@return cuboid.Summary[] those that are now up to date
function M.catch_up(cube)
  local ready = {}
  for _, summary in ipairs(cube.summary_list) do
    follow_members(summary)
    if summary.unseen and #summary.unseen > 0 then catch_up(cube, summary) end
    ready[#ready + 1] = summary.unseen and summary
  end
  return ready
end

---@param cube cuboid.Cube a base cube
---@param summary cuboid.Summary
function M.refresh(cube, summary)
  follow_members(summary)
  if not summary.unseen then build(cube, summary, M.catch_up(cube)) end
  if #summary.unseen > 0 then catch_up(cube, summary) end
end

---The cube's summaries, up to date, smallest first.
---@param cube cuboid.Cube a base cube
---@return cuboid.Summary[]
function M.current(cube)
  local all = cube.summary_list
  for i = #all, 1, -1 do
    M.refresh(cube, all[i])
  end
  table.sort(all, is_smaller)
  return all
end

---The fields that a summary of `wanted` keeps. Signs apply to single members, so it keeps those of a signed dimension.
---@param cube cuboid.Cube
---@param wanted cuboid.Field[]
---@return cuboid.Field[]
function M.fields_for(cube, wanted)
  local fields = {}
  for _, axis in ipairs(cube.axes) do
    if axis.dimension.outline:signed() then fields[#fields + 1] = axis.leaf end
    for _, field in ipairs(wanted) do
      if field.axis == axis then fields[#fields + 1] = field.is_tree and axis.leaf or field end
    end
  end
  return cells.essential(fields)
end

---Builds the summaries that the cube lacks, each from its smallest parent; all of them, or none.
---@param cube cuboid.Cube
---@param lists cuboid.Field[][] larger ones first
---@param budget number? bytes; a summary that would take them all past it is left out
---@return cuboid.Summary[] those for `lists`
function M.add(cube, lists, budget)
  local all, result, bytes = segment_lists.joined(M.current(cube), {}), {}, 0
  for _, summary in ipairs(all) do
    bytes = bytes + summary.bytes
  end
  for _, fields in ipairs(lists) do
    local found
    for _, summary in ipairs(all) do
      if cells.can_give(summary.fields, fields) and cells.can_give(fields, summary.fields) then found = summary end
    end
    if not found then
      ---@type cuboid.Summary
      local summary =
        { fields = fields, segments = {}, rows = 0, bytes = 0, outlines = {}, moves = {}, merged_rows = 0, pieces = 0 }
      build(cube, summary, all)
      if bytes + summary.bytes <= (budget or math.huge) then
        all[#all + 1], found, bytes = summary, summary, bytes + summary.bytes
        summary.segments = segment_lists.spilled(cube, summary.segments)
      end
    end
    result[#result + 1] = found
  end
  table.sort(all, is_smaller)
  cube.summary_list = all
  return result
end

---What is left of a summary when every measure's facts are cleared from a slice.
---@param cube cuboid.Cube
---@param summary cuboid.Summary up to date
---@param slice table<string, core.Selection> by dimension
---@return core.Frame[]? segments nil where the slice cuts through its cells
function M.without(cube, summary, slice)
  local filters = {}
  for name, selection in pairs(slice) do
    local filter
    for _, field in ipairs(summary.fields) do
      if
        field.axis.name == name
        and not field.attribute
        and (field.is_leaf or derived.grouping(field):respects(selection))
      then
        filter = { column = field.name, selection = selection }
      end
    end
    if not filter then return nil end
    filters[#filters + 1] = filter
  end
  if #filters == 0 then return {} end
  return core.clear_slice(
    cube.engine,
    summary.segments,
    #summary.fields,
    check.names(M.reductions(cube, cube.measures, true)),
    filters
  )
end

---@param summary cuboid.Summary
---@return table described by names
function M.describe(summary)
  return {
    fields = check.names(summary.fields),
    segments = summary.segments,
    unseen = summary.unseen,
    moves = summary.moves,
    merged_rows = summary.merged_rows,
    pieces = summary.pieces,
  }
end

---@param cube cuboid.Cube
---@param described table
---@return cuboid.Summary
function M.restore(cube, described)
  local summary = derived.size_of(described.segments) --[[@as cuboid.Summary]]
  for key, value in pairs(described) do
    summary[key] = value
  end
  summary.fields, summary.outlines = {}, {}
  for i, name in ipairs(described.fields) do
    local field = cube.field_named[name]
    summary.fields[i], summary.outlines[i] = field.is_tree and field.axis.leaf or field, false
  end
  return summary
end

return M
