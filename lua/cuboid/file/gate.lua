---Every call on a file workspace passes here. It sees the newest commit, and its changes are durable when it returns.
local check = require "cuboid.schema.check"
local class = require "cuboid.api.class"
local core = require "cuboid.core"
local mirrors = require "cuboid.file.mirror"
local pieces = require "cuboid.file.pieces"
local scripts = require "cuboid.write.script"
local transactions = require "cuboid.write.transaction"

local M = {}

---A definition starts as a read, since most are there already. One that is not raises this, to start again as a write.
local NEEDS_LOCK = "cuboid: the call needs the writer's lock"

---@class cuboid.FileGate: cuboid.Gate
---@field workspace cuboid.Shared
---@field file core.Container
---@field mirror cuboid.Mirror
---@field name string what messages call the file
---@field path string
---@field budget integer bytes
---@field refusal string? why it cannot be written
---@field is_pinned boolean? it stays at one commit
---@field mode cuboid.Access? of the outermost call in progress, or "try" within a call that keeps nothing
---@field depth integer how many writes are in progress, one within another
---@field writes integer? how many calls have asked to write, whether or not they changed anything
---@field caller thread? the coroutine of the innermost call in progress
---@field turns integer how many outermost calls have ended
---@field has_scripts_to_run boolean?
---@field has_checkpointed boolean?
---@field is_closed boolean?
---@field turn table closing it ends the outermost call
local Gate = {}
Gate.__index = Gate

---@param value table
---@param leave function
---@return table closable no interrupt or limit can stop it from leaving
local function leaving(value, leave) return setmetatable(value, { __call = leave, __close = core.shielded }) end

---Runs what interprets the file's records. Where that fails, the file is damaged.
---@param call function
---@param ... any
function Gate:interpret(call, ...)
  local is_done, problem = check.succeeds(call, ...)
  if is_done then return end
  if assert(problem):find(self.name, 1, true) then check.fail("%s", problem) end
  self.file:damaged("what it defines cannot be right: " .. problem)
end

---@param mode cuboid.Access
function Gate:begin(mode)
  if mode == "write" and self.refusal then check.fail("%s", self.refusal) end
  if not self.is_pinned then
    local root = self.file:begin(mode == "write")
    if root and root ~= self.mirror.root then
      self.mode, self.has_scripts_to_run = "try", true
      core.shielded(self.interpret, self, self.mirror.follow, self.mirror, root)
    end
    if self.has_scripts_to_run then
      self.mode = "try"
      scripts.bind_all(self.workspace)
      self.has_scripts_to_run = nil
    end
  end
  self.mode = mode
end

---@param turn { gate: cuboid.FileGate }
---@param problem any
local function end_turn(turn, problem)
  local gate = turn.gate
  if problem and gate.has_checkpointed then gate.mirror:forget() end
  gate.mode, gate.depth, gate.has_checkpointed, gate.caller, gate.turns = nil, 0, nil, nil, gate.turns + 1
  if gate.is_pinned then return end
  gate.file:finish()
  local book = gate.mirror.book
  book:forget_unused(book.fresh)
end

---@param gate cuboid.FileGate
---@param call function
---@param ... any
---@return any ...
local function call_and_save(gate, call, ...)
  gate.depth = 1
  local results = table.pack(call(...))
  gate:check_free()
  core.shielded(gate.mirror.save, gate.mirror)
  return table.unpack(results, 1, results.n)
end

---@param mode cuboid.Access
---@param call function
---@param ... any
---@return any ...
function Gate:take_turn(mode, call, ...)
  local _ <close> = self.turn
  self.caller = coroutine.running()
  self:begin(mode)
  if mode ~= "write" then return call(...) end
  return transactions.run(self.workspace, true, call_and_save, self, call, ...)
end

---@param within { gate: cuboid.FileGate, mode: cuboid.Access, depth: integer, caller: thread, turns: integer }
local function step_out(within)
  local gate = within.gate
  if gate.turns == within.turns then
    gate.mode, gate.depth, gate.caller = within.mode, within.depth, within.caller
  elseif gate.mirror then
    -- Its coroutine outlasted the call around it, and may just have rolled back to something that was never committed.
    gate.mirror.model = nil
    gate.mirror:forget()
  end
end

---@param access cuboid.Access
---@param call function
---@param ... any
---@return any ...
function Gate:step_in(access, call, ...)
  local within = { gate = self, mode = self.mode, depth = self.depth, caller = self.caller, turns = self.turns }
  local _ <close> = leaving(within, step_out)
  self.mode, self.depth, self.caller = access == "try" and access or self.mode, self.depth + 1, coroutine.running()
  return call(...)
end

---@return boolean whether a coroutine has yielded in the middle of a call
function Gate:is_suspended() return self.caller ~= nil and coroutine.status(self.caller) == "suspended" end

---Another call would become part of a suspended one, and so see what is not committed, and not be durable.
function Gate:check_free()
  if self.is_closed then check.fail("%s is closed; open it again", self.name) end
  if not self:is_suspended() then return end
  check.fail(
    "%s is in a call that a coroutine has yielded from; resume or close that first, or open the file once more",
    self.name
  )
end

function Gate:will_write()
  if self.mode == "define" then error(NEEDS_LOCK, 0) end
  if self.mode == "read" then
    check.fail("%s cannot be changed from within a query; change it before the query, or after", self.name)
  end
end

---@param access cuboid.Access
---@param call function
---@param ... any
---@return any ...
function Gate:pass(access, call, ...)
  self:check_free()
  if access == "write" and self.mode ~= "try" then self.writes = (self.writes or 0) + 1 end
  if self.mode then
    if access == "read" or access == "define" then return class.unwinding(call, ...) end
    if access == "write" then self:will_write() end
    return class.unwinding(self.step_in, self, access, call, ...)
  end
  if access ~= "define" then return class.unwinding(self.take_turn, self, access, call, ...) end
  local results = table.pack(pcall(self.take_turn, self, access, call, ...))
  if results[1] then return table.unpack(results, 2, results.n) end
  if results[2] ~= NEEDS_LOCK then error(results[2], 0) end
  return class.unwinding(self.take_turn, self, "write", call, ...)
end

---@return boolean whether what the call in progress changes will be saved
function Gate:saves() return not self.refusal and (self.mode == "write" or self.mode == "define") end

---@param dimension cuboid.Dimension
---@param saved cuboid.SavedOutline
---@return core.Outline
function Gate:outline(dimension, saved)
  self:interpret(pieces.read, self.mirror.book, dimension, saved)
  return saved.outline
end

---Writes segments now rather than at the commit, so that they take no memory.
---@param segments core.Frame[]
---@return core.Frame[]
function Gate:spill(segments)
  local paged = {}
  for i, segment in ipairs(segments) do
    paged[i] = self.mirror.book:shelve(segment)
  end
  return paged
end

---Commits in the middle of a call.
function Gate:checkpoint()
  self.has_checkpointed = true
  core.shielded(self.mirror.save, self.mirror)
end

function Gate:close()
  self.is_closed = true
  if self.file then self.file:close() end
end

---Stays at the newest commit from now on.
function Gate:pin()
  self:begin "read"
  self.mode, self.is_pinned = nil, true
end

---@param workspace cuboid.Shared
---@param path string
---@param options { readonly: boolean?, timeout: number, memory: integer? }
---@return cuboid.FileGate
function M.new(workspace, path, options)
  local file, full_path, budget = core.container(workspace.engine, path, options)
  local gate = setmetatable({
    workspace = workspace,
    file = file,
    mirror = mirrors.new(file, workspace),
    name = path,
    path = full_path,
    budget = budget,
    depth = 0,
    turns = 0,
  }, Gate)
  gate.turn = leaving({ gate = gate }, end_turn)
  return gate
end

---For a workspace in memory that is a snapshot, or closed.
---@param workspace cuboid.Shared
---@return cuboid.FileGate
function M.without_file(workspace)
  local gate =
    setmetatable({ workspace = workspace, name = "the workspace", depth = 0, turns = 0, is_pinned = true }, Gate)
  gate.turn = leaving({ gate = gate }, end_turn)
  return gate
end

return M
