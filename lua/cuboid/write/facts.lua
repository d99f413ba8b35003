---What a load does to the facts that a cube already holds.
local cells = require "cuboid.plan.cells"
local check = require "cuboid.schema.check"
local core = require "cuboid.core"
local fields = require "cuboid.schema.field"
local formula = require "cuboid.formula"
local history = require "cuboid.write.history"
local layers = require "cuboid.plan.layer"
local live = require "cuboid.plan.live"
local partitions = require "cuboid.plan.partitions"
local segment_lists = require "cuboid.plan.segments"
local summaries = require "cuboid.plan.summary"
local trees = require "cuboid.formula.tree"
local where = require "cuboid.plan.where"

local M = {}

local MODES = { "add", "update", "replace" }

---@param cube cuboid.Cube
---@param measures cuboid.Measure[]
---@return cuboid.Measure?
function M.first_with_facts(cube, measures)
  for _, measure in ipairs(measures) do
    for _, segment in ipairs(layers.segments(cube)) do
      if segment:has(measure.name) then return measure end
    end
  end
  return nil
end

---@param cube cuboid.Cube
---@param slice table?
---@return table<string, core.Selection>
function M.selections_of(cube, slice)
  local selections = {}
  for _, scope in ipairs(where.resolve(cube, slice)) do
    selections[scope.column] = scope.selection
  end
  return selections
end

---@param cube cuboid.Cube
---@param outlines table<string, core.Outline>
local function install_outlines(cube, outlines)
  for _, axis in ipairs(cube.axes) do
    axis.dimension.outline = outlines[axis.name] or axis.dimension.outline
  end
end

---Checks the mode before anything is read.
---@param cube cuboid.Cube
---@param measures cuboid.Measure[]
---@param mode string?
---@param slice table? the option `where`
---@return table<string, core.Selection> selections by dimension, which every row must be in
---@return table? late the entries of `where` for dimensions that come from the facts, which `late_slice` takes
function M.prepare(cube, measures, mode, slice)
  if cube.scenario and mode ~= "update" then
    check.fail('%s holds cells rather than facts, so it takes a load only with mode = "update"', cube.title)
  end
  for _, measure in ipairs(cube.scenario and measures or {}) do
    if measure.counts then
      check.fail('%s counts facts, which a scenario cannot add; leave it out with the option "measures"', measure.title)
    end
  end
  local held = not mode and M.first_with_facts(cube, measures)
  if held then
    check.fail(
      '%s already holds facts for %s, so the load needs a mode: "add" keeps them, "update" overwrites the same cells, '
        .. 'and "replace" clears the slice "where"',
      cube.title,
      check.quote(held.name)
    )
  end
  if mode then check.choice(mode, MODES, 'option "mode"') end
  if mode == "replace" and not slice then
    check.fail 'mode "replace" needs the option "where": the slice to clear, or {} for everything'
  end
  if mode ~= "replace" and slice then check.fail 'option "where" goes with mode = "replace"; add that, or remove it' end
  if not slice or getmetatable(slice) then return M.selections_of(cube, slice) end
  local early, late = {}, {}
  for name, selection in pairs(slice) do
    local grows = type(name) == "string" and fields.named(cube, name).axis.dimension.definition.kind == "from_facts"
    local part = grows and late or early
    part[name] = selection
  end
  return M.selections_of(cube, early), next(late) and late
end

---Resolves a slice against the outlines that a load would leave, and changes nothing but the workspace's version.
---@param cube cuboid.Cube
---@param slice table
---@param outlines table<string, core.Outline>
---@return table<string, core.Selection> selections by dimension
function M.late_slice(cube, slice, outlines)
  return require("cuboid.write.transaction").run(cube.workspace, false, function()
    install_outlines(cube, outlines)
    history.note_change(cube)
    local version = cube.workspace.version
    local selections = M.selections_of(cube, slice)
    if cube.workspace.version ~= version then
      check.fail "a selection's function changed the workspace; it may only read"
    end
    return selections
  end)
end

---@param cube cuboid.Cube
---@param segments core.Frame[]
---@param measures cuboid.Measure[]
---@return core.Frame[] kept
---@return integer dropped
local function without_zeros(cube, segments, measures)
  local tests = {}
  for _, measure in ipairs(measures) do
    if not measure.counts then tests[#tests + 1] = trees.of("~=", measure.name, 0) end
  end
  if #tests == 0 then return segments, 0 end
  local has_value, kept, dropped = formula.compile(cube.engine, trees.join("or", tests), "drop_zeros"), {}, 0
  for i, segment in ipairs(segments) do
    kept[i] = segment:filter(has_value)
    dropped = dropped + #segment - #kept[i]
  end
  return kept, dropped
end

---@param cube cuboid.Cube
---@param load table
---@param named core.Frame[] all of its rows
---@return core.Frame[] segments
local function old_facts_left(cube, load, named)
  local names, old = segment_lists.columns_of(cube, load.measures), layers.segments(cube)
  if load.mode == "update" then return core.clear_cells(cube.engine, old, #cube.axes, names, named) end
  if load.mode ~= "replace" then return old end
  local filters = {}
  for column, selection in pairs(load.slice) do
    filters[#filters + 1] = { column = column, selection = selection }
  end
  return segment_lists.rewritten(
    cube,
    old,
    function(some) return core.clear_slice(cube.engine, some, #cube.axes, names, filters) end
  )
end

---In a scenario, each cell that the rows name is written with their sum.
---@param cube cuboid.Cube
---@param load table
---@param added core.Frame[]
local function write_cells(cube, load, added)
  local keys, layer = cells.keys(cube.leaves), layers.flushed(cube, cube.layer)
  local named = core.group(cube.engine, load.segments, keys)
  for _, measure in ipairs(load.measures) do
    local reduce = (measure.aggregate == "min" or measure.aggregate == "max") and measure.aggregate or "sum"
    local sums =
      core.group(cube.engine, added, keys, { { name = layers.VALUE, column = measure.name, reduce = reduce } })
    local facts = reduce == "sum"
      and measure.aggregate ~= "sum"
      and core.group(cube.engine, added, nil, { { name = layers.VALUE, column = measure.name, reduce = "count" } })
    if facts and (facts:value(layers.VALUE, 1) or 0) > #sums then
      check.fail(
        "the rows give %s several values in one cell, and a scenario holds one; combine them first",
        measure.title
      )
    end
    layer = layers.with_cells(
      cube,
      layer,
      measure,
      layers.with_under(cube, measure, named:join(sums, layers.columns(cube), "left"))
    )
  end
  history.write(cube, layer)
end

---@class cuboid.Load
---@field segments core.Frame[]
---@field outlines table<string, core.Outline>
---@field measures cuboid.Measure[]
---@field mode string?
---@field slice table<string, core.Selection>
---@field drop_zeros boolean?
---@field parts cuboid.Parts? its earlier rows
---@field left core.Frame[]? the old facts that stay, where no mode decides that

---@param cube cuboid.Cube
---@param segments core.Frame[]
---@param load { measures: cuboid.Measure[], drop_zeros: boolean? }
---@return core.Frame[] added as they will be stored
---@return integer dropped
function M.to_add(cube, segments, load)
  local dropped = 0
  if load.drop_zeros then
    segments, dropped = without_zeros(cube, segments, load.measures)
  end
  return cube.scenario and segments or segment_lists.to_store(cube, segments, load.measures), dropped
end

---@param cube cuboid.Cube
---@param load cuboid.Load
---@param ready table<cuboid.Summary, boolean> those that matched the facts before the load
---@param added core.Frame[]
local function follow_load(cube, load, ready, added)
  for summary in pairs(ready) do
    local left = summaries.without(cube, summary, load.slice)
    if left then
      summary.segments, summary.unseen = left, added
    end
  end
  summaries.catch_up(cube)
end

---Nothing changes until everything that can fail is done.
---@param cube cuboid.Cube
---@param load cuboid.Load
---@return integer dropped
function M.commit(cube, load)
  history.before_change(cube)
  local added, dropped = M.to_add(cube, load.segments, load)
  if cube.scenario then
    require("cuboid.write.transaction").run(cube.workspace, true, function()
      install_outlines(cube, load.outlines)
      if not live.is_attached(cube) then return write_cells(cube, load, added) end
      history.note_change(cube)
      require("cuboid.write.live").run(cube.workspace, nil, write_cells, cube, load, added)
    end)
    return dropped
  end
  local parts, ready = load.parts or { named = {}, added = {}, dropped = 0 }, {}
  local left = load.left or old_facts_left(cube, load, segment_lists.joined(parts.named, load.segments))
  local kept_all = #left == #cube.stored
  for i, segment in ipairs(left) do
    kept_all = kept_all and segment:is(cube.stored[i])
  end
  if not kept_all and not load.left and load.mode == "replace" and #load.measures == #cube.measures then
    for _, summary in ipairs(summaries.catch_up(cube)) do
      ready[summary] = true
    end
  end
  local stored = partitions.tidied(cube, segment_lists.joined(left, parts.added), added, load.outlines)
  added = segment_lists.joined(parts.added, added)
  segment_lists.install(cube, stored, kept_all and added or nil)
  install_outlines(cube, load.outlines)
  history.note_change(cube)
  -- The load stands; if memory runs out here, the next query tries again and says so.
  pcall(follow_load, cube, load, ready, added)
  return dropped + parts.dropped
end

return M
