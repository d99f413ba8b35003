---What calculated measures read, and the cycles that they make.
local analysis = require "cuboid.formula.analysis"
local check = require "cuboid.schema.check"
local journal = require "cuboid.write.journal"
local order = require "cuboid.formula.order"
local plans = require "cuboid.schema.plan"

local M = {}

---@param cube cuboid.Cube
---@param measure cuboid.Measure
---@return cuboid.Reference[]
function M.references(cube, measure)
  if not measure.references then
    measure.references = measure.formula and analysis.references(measure.formula, cube) or {}
    for _, name in ipairs(plans.weights(cube, measure.plan)) do
      table.insert(measure.references, { cube = cube, name = name, reach = "weight" })
    end
  end
  return measure.references
end

---@param cube cuboid.Cube
---@param reference cuboid.Reference
---@return cuboid.Measure
local function referred(cube, reference)
  return (reference.cube.base == cube.base and cube or reference.cube).measure_named[reference.name]
end

---@param cube cuboid.Cube
---@param block cuboid.Block
---@return cuboid.Recurrence? nil where the cycle is only simultaneous
local function check_cycle(cube, block)
  local inside, axis = {}, nil
  for _, measure in ipairs(block) do
    inside[measure] = true
  end
  local names = table.concat(check.names(block), ", ")
  for _, measure in ipairs(block) do
    for _, reference in ipairs(M.references(cube, measure)) do
      if inside[referred(cube, reference)] and reference.reach ~= "here" then
        if reference.reach ~= "earlier" or (axis or reference.axis) ~= reference.axis then
          check.fail(
            "the cycle of %s reads itself at other cells; only lag and ago, along one calendar, may lead back",
            names
          )
        end
        axis = reference.axis
      end
    end
  end
  for _, measure in ipairs(block) do
    if measure.at ~= (axis and "leaves" or block[1].at) then
      check.fail('the equations in the cycle of %s must all have at = "leaves"', names)
    end
  end
  return axis and table.move(block, 1, #block, 1, { axis = axis })
end

---@param cube cuboid.Cube
---@param among cuboid.Measure[]? the only ones to look at
---@param alone cuboid.Measure? one that may not be in a cycle
function M.find(cube, among, alone)
  local owner, cycles, is_among = {}, {}, {}
  for _, measure in ipairs(among or {}) do
    is_among[measure] = true
  end
  local blocks = order.blocks(among or cube.visible, function(measure)
    local needed = {}
    for _, reference in ipairs(M.references(owner[measure] or cube, measure)) do
      local other = referred(cube, reference)
      local is_followed = reference.reach ~= "weight" or not measure.formula or other == measure
      needed[#needed + 1] = is_followed and (not among or is_among[other]) and other or nil
      owner[other] = reference.cube
    end
    return needed
  end)
  for _, block in ipairs(blocks) do
    local is_ours = false
    for _, measure in ipairs(block) do
      is_ours = is_ours or cube.measure_named[measure.name] == measure
    end
    if block.is_cycle and is_ours then
      if alone and block[check.index_of(block, alone.name)] == alone then
        check.fail(
          "%s leads back to itself, through %s; cycles belong in cube:model",
          alone.title,
          table.concat(check.names(block), ", ")
        )
      end
      cycles[block] = check_cycle(cube, block) or false
    end
  end
  -- A scenario's measures are copies that any call may make, and that outlast a transaction which only read them.
  local set = cube.scenario and rawset or function(...) journal.set(cube.workspace, ...) end
  local function mark(measure, is_in_cycle, recurrence)
    set(measure, "is_in_cycle", is_in_cycle)
    set(measure, "recurrence", recurrence)
  end
  for _, measure in ipairs(among or cube.visible) do
    mark(measure, nil, nil)
  end
  for block, recurrence in pairs(cycles) do
    for _, measure in ipairs(block) do
      mark(measure, true, recurrence or nil)
    end
  end
end

return M
