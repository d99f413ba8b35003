---How many things name each run, so that a commit finds what it can free from its own changes alone.
local M = {}

---@alias cuboid.Uses table<core.Run, integer|false>

---@param uses cuboid.Uses as they are
---@param revised table<core.Run, integer> as they will be, where that may differ
---@param runs core.Run[]
---@param step integer 1 for a new use of each, -1 for one that ends
function M.count(uses, revised, runs, step)
  for _, run in ipairs(runs) do
    revised[run] = (revised[run] or uses[run] or 0) + step
  end
end

---Makes room, so that `apply` cannot run out of memory.
---@param uses cuboid.Uses
---@param revised table<core.Run, integer>
function M.prepare(uses, revised)
  for run in pairs(revised) do
    uses[run] = uses[run] or false
  end
end

---@param uses cuboid.Uses
---@param revised table<core.Run, integer>
function M.apply(uses, revised)
  for run, count in pairs(revised) do
    uses[run] = count > 0 and count or nil
  end
end

return M
