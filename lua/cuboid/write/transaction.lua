---Work that is whole or not at all.
local check = require "cuboid.schema.check"
local core = require "cuboid.core"
local journals = require "cuboid.write.journal"

local M = {}

---One that is in progress.
---@class cuboid.Transaction
---@field workspace cuboid.Shared
---@field thread thread
---@field outer cuboid.Transaction?
---@field journal cuboid.Journal
---@field is_kept boolean
---@field is_given_up boolean? the one around it has ended meanwhile

---Another call would become part of a suspended transaction, and be lost with it.
---@param workspace cuboid.Shared
function M.check_free(workspace)
  local innermost = workspace.transaction
  if not innermost or coroutine.status(innermost.thread) ~= "suspended" then return end
  check.fail "the workspace is in a call that a coroutine has yielded from; resume or close that first"
end

---It allocates nothing, since the body may have committed to a file.
---@param state cuboid.Transaction
---@param keeps boolean
---@param ... any
---@return any ...
local function succeeded(state, keeps, ...)
  if state.is_given_up then check.fail "the transaction was given up when the one around it ended; run it again" end
  M.check_free(state.workspace)
  state.is_kept = keeps
  return ...
end

---It also runs where a coroutine that was left in the middle is closed.
---@param state cuboid.Transaction
local function finish(state)
  local workspace = state.workspace
  if state.is_given_up then return end
  local inner = workspace.transaction
  while inner and inner ~= state and inner ~= state.outer do
    inner.is_given_up, inner = true, inner.outer
  end
  workspace.transaction = state.outer
  if not state.is_kept then journals.restore(workspace, state.journal) end
end

local TRANSACTION = { __call = finish, __close = core.shielded }

---@param workspace cuboid.Shared
---@param keeps boolean whether what succeeds stays
---@param body function
---@param ... any
---@return any ...
function M.run(workspace, keeps, body, ...)
  check.type(body, "function", "the body of a transaction")
  local state <close> = setmetatable({
    workspace = workspace,
    thread = coroutine.running(),
    outer = workspace.transaction,
    journal = journals.new(workspace),
    is_kept = false,
    is_given_up = false,
  }, TRANSACTION)
  workspace.transaction = state
  return succeeded(state, keeps, body(...))
end

return M
