---A backup is written anew from what the workspace shows, so it holds nothing that was cleared or replaced.
local blueprints = require "cuboid.write.blueprint"
local contents = require "cuboid.write.contents"
local core = require "cuboid.core"
local gates = require "cuboid.file.gate"
local layers = require "cuboid.plan.layer"

local M = {}

---@param workspace cuboid.Shared
---@return string text it has every text that a definition may select members by
local function mentions_in(workspace)
  local definitions = { blueprints.describe(workspace) } ---@type table[]
  for _, scenario in pairs(workspace.scenarios) do
    definitions[#definitions + 1] = contents.of_scenario(scenario)
  end
  for _, cube in pairs(workspace.cubes) do
    definitions[#definitions + 1] = cube.settings
  end
  return (core.encode(definitions, function() return "object", true end))
end

---One segment at a time is in memory.
---@param gate cuboid.FileGate
---@param segments core.Frame[]
---@param homes table? follows each segment
---@return core.Frame[]
local function written_anew(gate, segments, homes)
  local written = {}
  for i, segment in ipairs(segments) do
    local unmasked <close> = segment:unmasked()
    written[i] = gate:spill({ unmasked })[1]
    if homes then homes[written[i]] = homes[segment] end
  end
  return written
end

---@param workspace cuboid.Shared
---@param copy cuboid.Shared an empty one, within a write to its file
local function fill(workspace, copy)
  for _, cube in pairs(workspace.cubes) do
    layers.settle(cube)
  end
  contents.copy(workspace, copy)
  local gate, mentioned = copy.gate, mentions_in(copy)
  ---@cast gate cuboid.FileGate
  for _, dimension in pairs(copy.dimensions) do
    dimension.outline = dimension.outline:scrubbed(mentioned)
  end
  for _, cube in pairs(copy.cubes) do
    if not cube.is_temporary then cube.stored = written_anew(gate, cube.stored, cube.homes) end
    for _, summary in ipairs(not cube.is_temporary and cube.summary_list or {}) do
      -- Pieces may be corrections, which tell what the totals were before.
      if summary.pieces > 0 or summary.unseen and summary.unseen[1] then summary.unseen = nil end
      summary.segments = summary.unseen and written_anew(gate, summary.segments) or {}
    end
  end
end

---The file appears only once it is whole.
---@param workspace cuboid.Shared
---@param path string
function M.write(workspace, path)
  local source = workspace.gate or {}
  local copy, partial = workspace.make.workspace(), core.new_file_beside(workspace.engine, path, source.path)
  local _ <close> = setmetatable({}, {
    __close = function()
      if copy.gate then copy.gate:close() end
      os.remove(partial)
    end,
  })
  copy.gate = gates.new(copy, partial, { timeout = 0, memory = source.budget })
  copy.has_temporaries = workspace.has_temporaries
  copy.gate:pass("write", fill, workspace, copy)
  copy.gate:close()
  core.publish_file(workspace.engine, partial, path)
end

return M
