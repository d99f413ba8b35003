---One entry of Lua: compiled, run, printed and noted in the transcript.
local check = require "cuboid.schema.check"
local core = require "cuboid.core"
local public = require "cuboid.shell.help.public"
local screen = require "cuboid.shell.screen"

local M = {}

---@class cuboid.Entry
---@field run function
---@field code string
---@field is_expression boolean?

---A local at the start of an entry becomes a global, so that it outlives the entry.
---@param text string
---@param globals table
---@return cuboid.Entry?
---@return string? problem
---@return boolean? is_unfinished
function M.compile(text, globals)
  local function attempt(code) return load(code, "=input", "t", globals) end
  local expression, refusal = attempt("return " .. text)
  if expression then return { run = expression, code = text:gsub(";%s*$", ""), is_expression = true } end
  local global = text:match "^%s*local%s+(.*)"
  local statement = global and attempt(text) and attempt(global)
  if statement then return { run = statement, code = global } end
  local run, problem = attempt(text)
  local returned = run and text:match "^%s*return%f[^%w_]%s*(.*)"
  if run then return { run = run, code = returned or text, is_expression = returned ~= nil } end
  return nil, problem, (problem or ""):find "<eof>$" ~= nil or (refusal or ""):find "<eof>$" ~= nil
end

---Adds the nearest name to Lua's complaint about one that is nil.
---@param problem string
---@param globals table
---@return string
function M.explain(problem, globals)
  local kind, name = problem:match "a nil value %((%a+) '([%w_]+)'%)$"
  local known = {}
  for key in pairs(kind == "global" and globals or kind and public.functions() or {}) do
    known[#known + 1] = type(key) == "string" and key:match "[^.:]*$" or nil
  end
  table.sort(known)
  local nearest = name and core.nearest(name, known)
  local advice = nearest and nearest ~= name and ("; did you mean %s?"):format(check.quote(nearest)) or ""
  return problem:gsub("^input:1: ", ""):gsub("^input:(%d+): ", "line %1: ") .. advice
end

---@param session cuboid.Session
---@param entry cuboid.Entry
---@return string? statement nil for an expression that only looks
local function statement_of(session, entry, first_value, has_changed)
  local is_statement = load(entry.code .. "\ndo end") ~= nil
  if not entry.is_expression then
    return is_statement and entry.code or ("(function()\n%s\nend)()"):format(entry.code)
  end
  if has_changed then return is_statement and entry.code or ("local _ = { %s\n}"):format(entry.code) end
  local only_looks = public.kind_of(first_value) == "grid"
    or entry.code:find "^%s*help%f[^%w_]"
    or entry.code:find "^%s*print%f[^%w_]"
    or first_value ~= nil and session.globals[entry.code:match "^%s*([%w_]+):get%f[^%w_]" or false]
  return is_statement and not only_looks and entry.code or nil
end

---@param entry cuboid.Entry
---@return boolean
local function is_temporary(entry) return entry.code:find "temporary%s*=%s*true" ~= nil end

---@param session cuboid.Session
---@param entry cuboid.Entry
---@param outcome table what xpcall returned
---@param has_changed boolean
local function note(session, entry, outcome, has_changed)
  local transcript = session.transcript
  local statement = statement_of(session, entry, outcome[1] and outcome[2] or nil, has_changed)
  if not statement or not (outcome[1] or has_changed) then return end
  -- A file has kept the change, so making it again would count it twice.
  if has_changed and session.workspace.path and not is_temporary(entry) then
    return transcript:mention("The file has this already:", entry.code)
  end
  if not outcome[1] and tostring(outcome[2]):find "interrupted$" then
    return transcript:mention("This was interrupted, and what it had changed by then is missing here:", entry.code)
  end
  local recalled = session.recalled and session:code_of(session.recalled)
  if recalled then transcript:add("_ = " .. recalled) end
  transcript:add(
    outcome[1] and statement or ("pcall(function() -- It fails part of the way.\n%s\nend)"):format(statement)
  )
end

---@param shared cuboid.Shared
---@return any commit the last of its file, if it has one
---@return integer? writes
local function commit_of(shared)
  local gate = shared.gate --[[@as cuboid.FileGate?]]
  return gate and gate.mirror and gate.mirror.root, gate and gate.mirror and gate.writes
end

---Raises what the entry raises.
---@param session cuboid.Session
---@param entry cuboid.Entry
function M.run(session, entry)
  local shared = session.workspace.shared
  local version, commit, writes = shared.version, commit_of(shared)
  session.recalled = nil
  local outcome = table.pack(xpcall(entry.run, require("cuboid.shell.script").describe))
  core.shielded(function()
    -- A label or a summary changes only the file. So does a definition, but its name is needed, and it may be repeated.
    local last_commit, last_writes = commit_of(shared)
    local has_committed = entry.is_expression == true and last_commit ~= commit
    -- The script only reads the file, which would refuse even a write that changes nothing.
    local has_written = outcome[1] and last_writes ~= writes
    local has_changed = shared.version ~= version or has_committed or has_written
    -- Rolling back moves the version too, but a file tells whether anything was kept.
    local is_refused = not outcome[1] and commit ~= nil and last_commit == commit and not is_temporary(entry)
    note(session, entry, outcome, has_changed and not is_refused)
    session:bind_cubes()
  end)
  if not outcome[1] then error(outcome[2], 0) end
  local line = {}
  for i = 2, outcome.n do
    if public.kind_of(outcome[i]) == "grid" then
      session:show(outcome[i], outcome.n == 2 and not session.recalled and entry.code or nil)
    else
      line[#line + 1] = require("cuboid.shell.values").text(outcome[i], screen.look(io.stdout))
    end
  end
  if line[1] then io.stdout:write(table.concat(line, "\t"), "\n") end
end

return M
