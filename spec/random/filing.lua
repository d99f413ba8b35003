-- Has a trial live in a workspace file. A definition that holds a function goes in as a stored script.
local cuboid = require "cuboid"
local files = require "spec.fixtures.files"
local inspect = require "cuboid.shell.inspect"
local source = require "spec.random.source"

local M = {}

local PRELUDE = source.PRELUDE:gsub("local files = [^\n]*\n", "")
local DEFINING = { "aggregator", "func", "cube", "calc", "model", "group", "spread_method" }

local function needs_script(lua)
  for _, method in ipairs(lua:find "function" and DEFINING or {}) do
    if lua:find("^[%w.]+:" .. method .. "%(") then return true end
  end
  return false
end

function M.open(trial)
  trial.path = trial.path or files.workspace()
  return cuboid.open(trial.path, trial.setup.options)
end

function M.statement(lua)
  if not needs_script(lua) then return lua end
  local text = PRELUDE .. "local ws = ... " .. lua
  return ("ws:script(require('spec.fixtures.files').holding(%q, '.lua'))"):format(text)
end

local RESTORING = "ws:backup(ws.path .. '.new') ws:close() assert(os.rename(ws.path .. '.new', ws.path))"
local REOPENINGS_PER_BACKUP = 5

---Now and then, a backup takes the file's place.
function M.reopen(trial)
  trial.reopenings = (trial.reopenings or 0) + 1
  if trial.reopenings % REOPENINGS_PER_BACKUP == 0 then
    table.insert(trial.script, "if other then other = other:close() end " .. RESTORING)
    trial.other = trial.other and trial.other:close()
    assert(load("local ws = ... " .. RESTORING))(trial.ws)
  end
  trial.ws:close()
  trial.ws = M.open(trial)
  table.insert(trial.script, "ws:close() ws = " .. trial.opening)
end

---Two workspaces stay open, and take turns at random; each must follow what the other has committed.
function M.swap(trial)
  trial.other = trial.other or M.open(trial)
  if trial.dice:chance(60) then
    trial.ws, trial.other = trial.other, trial.ws
    table.insert(trial.script, ("ws, other = other or %s, ws"):format(trial.opening))
  end
end

---No chunk may be lost or left over, and every summary must match its facts.
function M.finish(trial)
  trial.ws:close()
  if trial.other then trial.other:close() end
  local verdict, is_sound = inspect.check(trial.path)
  assert(is_sound, verdict)
end

return M
