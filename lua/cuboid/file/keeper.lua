---A workspace's life: opening its file, snapshots, backups, giving space back, and closing.
local access = require "cuboid.schema.access"
local backups = require "cuboid.file.backup"
local carrying = require "cuboid.file.carry"
local check = require "cuboid.schema.check"
local contents = require "cuboid.write.contents"
local files = require "cuboid.write.files"
local gates = require "cuboid.file.gate"
local layers = require "cuboid.plan.layer"
local segments = require "cuboid.plan.segments"

---@class cuboid.Keeper
local M = {}

local SNAPSHOT = "a snapshot cannot be changed; change the workspace that it was taken of"

---@type table<cuboid.Shared, table<cuboid.Shared, true>>
local snapshots = setmetatable({}, { __mode = "k" })

local function nothing() end

---What another process has defined is found without a call.
---@param workspace cuboid.Shared
---@param gate cuboid.FileGate
local function watch_catalogues(workspace, gate)
  local function follow(catalogue)
    if not (gate.mode or gate.is_closed) then gate:pass("read", nothing) end
    return catalogue
  end
  local metatable = {
    __index = function(catalogue, name) return rawget(follow(catalogue), name) end,
    __pairs = function(catalogue)
      if gate.mode then return next, catalogue end
      local copy = {} -- as a call in the loop may find more
      for name, item in next, follow(catalogue) do
        copy[name] = item
      end
      return next, copy
    end,
  }
  for _, catalogue in ipairs { workspace.dimensions, workspace.cubes, workspace.scenarios } do
    setmetatable(catalogue, metatable)
  end
end

---Closes the gate unless its work is done.
---@param gate cuboid.FileGate
---@param work function
local function opening(gate, work)
  local is_done = false
  local _ <close> = setmetatable({}, { __close = function() return is_done or gate:close() end })
  work(gate)
  is_done = true
end

---@param workspace cuboid.Shared an empty one
---@param path string
function M.attach(workspace, path)
  local options = workspace.options
  access.check(options.readonly and "read" or "write", files.check_path(path, "the first argument of cuboid.open"))
  local gate = gates.new(workspace, path, options)
  gate.refusal = options.readonly and ("%s was opened with readonly = true; open it without, to change it"):format(path)
    or nil
  workspace.gate, workspace.handle.path = gate, gate.path
  opening(gate, function() gate:pass("read", nothing) end)
  watch_catalogues(workspace, gate)
end

---@param workspace cuboid.Shared
---@param snapshot cuboid.Shared
local function pin(workspace, snapshot)
  local gate = workspace.gate --[[@as cuboid.FileGate]]
  local held = gate:pass("read", carrying.held, workspace)
  snapshot.gate = gates.new(snapshot, gate.path, { readonly = true, timeout = 0, memory = gate.budget })
  snapshot.handle.path, snapshot.has_temporaries = gate.path, workspace.has_temporaries
  snapshot.gate.mirror.held = held
  opening(snapshot.gate, snapshot.gate.pin)
end

---@param workspace cuboid.Shared
---@return cuboid.Workspace
function M.snapshot(workspace)
  local gate, snapshot = workspace.gate, workspace.make.workspace()
  if gate then gate:pass("read", nothing) end
  if workspace.snapshot_of then check.fail "this is a snapshot already, and stays as it is; use it" end
  snapshot.snapshot_of = workspace
  if gate then
    pin(workspace, snapshot)
  else
    contents.copy(workspace, snapshot)
    snapshot.gate = gates.without_file(snapshot)
  end
  snapshot.gate.refusal, snapshot.gate.name = SNAPSHOT, gate and gate.name or "the snapshot"
  snapshots[workspace] = snapshots[workspace] or setmetatable({}, { __mode = "k" })
  snapshots[workspace][snapshot] = true
  return snapshot.handle
end

---@param workspace cuboid.Shared
---@param path string
function M.backup(workspace, path)
  local gate = workspace.gate
  access.check("write", files.check_path(path, "the argument of ws:backup"))
  if gate and gate.file and gate.mode == "write" then
    check.fail "ws:backup copies a commit, so call it after the transaction"
  end
  backups.write(workspace, path)
end

---Rewrites the columns whose pages still hold values that were replaced or cleared, and builds such summaries anew.
---@param cube cuboid.Cube
local function drop_overwritten(cube)
  local kept, is_same, are_summaries_clean = {}, true, true
  for i, segment in ipairs(layers.segments(cube)) do
    local unmasked = segment:unmasked()
    kept[i] = unmasked:is(segment) and segment or segments.spilled(cube, { unmasked })[1]
    cube.homes[kept[i]], is_same = cube.homes[segment], is_same and kept[i] == segment
    if kept[i] ~= unmasked then unmasked:free() end
  end
  for _, summary in ipairs(cube.summary_list) do
    for _, segment in ipairs(summary.segments) do
      are_summaries_clean = are_summaries_clean and segment:unmasked():is(segment)
    end
  end
  if not (is_same and are_summaries_clean) then segments.install(cube, kept, are_summaries_clean and {} or nil) end
end

---@param workspace cuboid.Shared
---@return integer bytes
function M.compact(workspace)
  local gate = workspace.gate or check.fail "ws:compact needs a workspace file, and this one is in memory"
  if gate.mode then check.fail "ws:compact cannot be part of another call; call it after the transaction" end
  gate:pass("write", function()
    for _, cube in pairs(workspace.cubes) do
      cube.checkpoint = nil
      drop_overwritten(cube)
    end
  end)
  return gate:pass("write", function()
    gate.file:shrink()
    return (gate.file:usage())
  end)
end

---Its snapshots close with it.
---@param workspace cuboid.Shared
function M.close(workspace)
  workspace.gate = workspace.gate or gates.without_file(workspace)
  if workspace.gate.is_closed then return end
  if workspace.gate.mode and not workspace.gate:is_suspended() then
    check.fail "ws:close cannot be part of another call; call it after that one"
  end
  for snapshot in pairs(snapshots[workspace] or {}) do
    M.close(snapshot)
  end
  workspace.gate:close()
  workspace.cache = nil
  for _, cube in next, workspace.cubes do
    cube.stored, cube.summary_list, cube.views_kept, cube.indexes = {}, {}, {}, {}
  end
end

return M
