---Lists of segments, which never change: each function makes a new one.
local aggregators = require "cuboid.formula.aggregator"
local check = require "cuboid.schema.check"
local core = require "cuboid.core"
local recipes = require "cuboid.plan.recipe"

local M = {}

local PARTITIONED_BLOCKS, SHARES_OF_BUDGET = 64, 8

---@generic T
---@param first T[]
---@param second T[]
---@return T[]
function M.joined(first, second)
  local copy = table.move(first, 1, #first, 1, {})
  return table.move(second, 1, #second, #first + 1, copy)
end

---Clusters a frame whose first columns are these fields.
---@param cube cuboid.Cube
---@param frame core.Frame
---@param held cuboid.Field[]
---@param is_uncut boolean? whether a large one stays together, rather than being cut by time
---@param newer table<string, core.Outline>? outlines to use in place of the dimensions'
---@return core.Frame[]
function M.of_frame(cube, frame, held, is_uncut, newer)
  local outlines, time, columns = {}, nil, check.names(held)
  -- The core takes the leading columns for the fields', and a grouping leaves its keys in an order of its own.
  for _, column in ipairs(frame:columns()) do
    columns[#columns + 1] = not check.index_of(held, column) and column or nil
  end
  local ordered <close> = frame:project(columns)
  for i, field in ipairs(held) do
    outlines[i] = not field.attribute and (newer and newer[field.axis.name] or field.axis.dimension.outline)
    time = time or outlines[i] and field.axis.dimension.definition.time and i or nil
  end
  return core.segments(
    cube.engine,
    ordered,
    #held,
    outlines,
    not is_uncut and #frame > PARTITIONED_BLOCKS * cube.workspace.block_rows and time or nil
  )
end

---Beside each fact that a saved mapping brought; see runtime/store/reconcile.h.
---@class cuboid.TrackingColumns
---@field stamp string
---@field mark string
---@field id string

---@param mapping cuboid.SavedMapping
---@return cuboid.TrackingColumns
function M.tracking_columns(mapping)
  return { stamp = "\2stamp " .. mapping.name, mark = "\2mark " .. mapping.name, id = "\2id " .. mapping.name }
end

---@param mapping cuboid.SavedMapping
---@param measure cuboid.Measure
---@return boolean
function M.feeds(mapping, measure)
  for _, name in ipairs(mapping.measures) do
    if name == measure.name then return true end
  end
  return false
end

---The columns to clear with the facts of some measures.
---@param cube cuboid.Cube
---@param measures cuboid.Measure[]
---@return string[]
function M.columns_of(cube, measures)
  local names = check.names(measures)
  for _, measure in ipairs(measures) do
    for _, input in ipairs((recipes.of_measure(cube, measure) or { inputs = {} }).inputs) do
      names[#names + 1] = input.name
    end
  end
  for _, mapping in ipairs((cube.base.settings or {}).mappings or {}) do
    local is_fed = false
    for _, measure in ipairs(measures) do
      is_fed = is_fed or M.feeds(mapping, measure)
    end
    names[#names + 1] = is_fed and M.tracking_columns(mapping).mark or nil
  end
  return names
end

---Rows as they are stored: none without a value, and what an aggregator's formula makes of each value beside it, so
---that scans only add.
---@param cube cuboid.Cube
---@param rows core.Frame[]
---@param measures cuboid.Measure[]
---@return core.Frame[]
function M.to_store(cube, rows, measures)
  local segments = core.clear_unused(cube.engine, rows, #cube.axes)
  for _, measure in ipairs(measures) do
    local recipe = recipes.of_measure(cube, measure)
    for i, segment in ipairs(recipe and recipe.inputs[1] and segments or {}) do
      if segment:has(measure.name) then
        segments[i] = aggregators.with_inputs(recipe --[[@as cuboid.Recipe]], segment)
      end
    end
  end
  return segments
end

---Segments that the call in progress will save anyway go to the file now, so that they take no memory.
---@param cube cuboid.Cube
---@param segments core.Frame[]
---@return core.Frame[]
function M.spilled(cube, segments)
  local gate = cube.workspace.gate
  return gate and gate.mode == "write" and not cube.is_temporary and gate:spill(segments) or segments
end

---Likewise for segments that nothing else holds, whose memory is then freed at once.
---@param cube cuboid.Cube
---@param segments core.Frame[]
---@return core.Frame[]
function M.moved_to_file(cube, segments)
  local paged = M.spilled(cube, segments)
  for i, segment in ipairs(segments) do
    if paged[i] ~= segment then segment:free() end
  end
  return paged
end

---How many facts to have in memory at once.
---@param cube cuboid.Cube
---@return integer
function M.rows_at_once(cube)
  local gate, least = cube.workspace.gate, PARTITIONED_BLOCKS * cube.workspace.block_rows
  if not (gate and gate.budget) then return math.maxinteger end
  return math.max(least, gate.budget // SHARES_OF_BUDGET // (4 * #cube.axes + 8 * #cube.measures))
end

---@param segments core.Frame[]
---@param most integer
---@return { [integer]: core.Frame, rows: integer }[] batches each ends once it has that many rows
function M.batches(segments, most)
  local batches = {}
  for _, segment in ipairs(segments) do
    if not batches[1] or batches[#batches].rows >= most then batches[#batches + 1] = { rows = 0 } end
    local batch = batches[#batches]
    batch[#batch + 1], batch.rows = segment, batch.rows + #segment
  end
  return batches
end

---Rewrites segments a few at a time where they are not to be in memory at once.
---@param cube cuboid.Cube
---@param segments core.Frame[]
---@param rewrite fun(some: core.Frame[]): core.Frame[] it returns those that it leaves alone as they are
---@return core.Frame[]
function M.rewritten(cube, segments, rewrite)
  local most, result, is_old = M.rows_at_once(cube), {}, {}
  for _, segment in ipairs(segments) do
    is_old[segment] = true
  end
  for _, batch in ipairs(M.batches(segments, most)) do
    for _, left in ipairs(rewrite(batch)) do
      result[#result + 1] = (is_old[left] or batch.rows < most) and left or M.spilled(cube, { left })[1]
      if result[#result] ~= left then left:free() end
    end
  end
  return result
end

---Makes these the cube's facts. It cannot fail.
---@param cube cuboid.Cube a base cube
---@param segments core.Frame[]
---@param added core.Frame[]? what its summaries must add; nil where they must be built anew
function M.install(cube, segments, added)
  -- What can run out of memory comes first, so that no summary is left behind the facts.
  local unseen = {}
  for i, summary in ipairs(cube.summary_list) do
    unseen[i] = added and summary.unseen and M.joined(summary.unseen, added)
  end
  cube.stored = segments
  for i = 1, #cube.summary_list do
    cube.summary_list[i].unseen = unseen[i]
  end
end

return M
