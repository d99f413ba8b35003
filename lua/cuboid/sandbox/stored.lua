---The stored scripts of workspace files. They may define while they run, and read at any time.
local check = require "cuboid.schema.check"
local guests = require "cuboid.schema.guests"
local sandboxes = require "cuboid.sandbox"

local M = {}

local DEFAULT_LIMITS = { seconds = 10, bytes = 1 << 30 }

---@param text string
---@return table<string, true>
local function set_of(text)
  local set = {}
  for word in text:gmatch "%S+" do
    set[word] = true
  end
  return set
end

---Methods by the kind of their object. One that is in neither list is refused, so a new one is safe until it is added.
local READS = {
  workspace = set_of "loads",
  cube = set_of "query get facts trace explain summaries fields advise partitions",
  dimension = set_of "member members",
  scenario = set_of "diff",
  grid = set_of [[records csv json markdown text describe layout request script dataset
    drill up expand collapse pivot slice unslice sort top page with through]],
  dataset = set_of [[compute filter keep sort numbered rank group join named leaves parts outliers extrapolate
    value rows grid]],
  cells = set_of "rollup compute filter select combine records",
  leaves = set_of "current every formula",
  shape = set_of "compute filter",
}
local DEFINES = {
  workspace = set_of "dimension calendar cube aggregator func spread_method scenario transaction",
  cube = set_of "calc model format label",
  dimension = set_of "calc model group label format",
  scenario = set_of "scenario",
}

local PURE_FUNCTIONS = set_of "path own all npv irr depreciation extrapolate p_value format clock"

---@return table cuboid the module as a stored script has it
local function module()
  local offered = {}
  for name, value in pairs((require "cuboid")) do
    offered[name] = PURE_FUNCTIONS[name] and value
      or function() check.fail("a stored script may not call cuboid.%s; its workspace is `...`", name) end
  end
  return offered
end

---Runs a script's text with the workspace as `...`. The limits hold for that run, and for each later call of one of
---its functions.
---@param workspace cuboid.Workspace
---@param name string
---@param text string
---@param limits { seconds: number?, bytes: integer? }?
function M.run_stored(workspace, name, text, limits)
  local is_running = true
  local function refusal(kind, method)
    local defines = DEFINES[kind] and DEFINES[kind][method]
    if READS[kind] and READS[kind][method] or defines and is_running then return nil end
    return ("a stored script may not call %s:%s%s"):format(
      kind,
      method,
      defines and " from a function that runs later; define at its top level"
        or "; it may only define and read, so do that in the program that opens the workspace"
    )
  end
  local sandbox = sandboxes.new {
    modules = { cuboid = module() },
    advice = "a stored script reaches nothing outside its workspace",
    seconds = limits and limits.seconds or DEFAULT_LIMITS.seconds,
    bytes = limits and limits.bytes or DEFAULT_LIMITS.bytes,
    origin = name,
    refusal = refusal,
  }
  local _ <close> = setmetatable({}, { __close = function() is_running = false end })
  sandbox:load(text, "@" .. name)(workspace)
end

M.origin = guests.origin

return M
