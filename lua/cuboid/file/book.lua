---A container as records of data, which may hold frames. It frees the chunks that no record names any more.
local core = require "cuboid.core"
local log = require "cuboid.write.log"
local objects = require "cuboid.file.objects"
local uses = require "cuboid.file.uses"

local M = {}

local BYTES_OF_MANY_FRAMES = 1024

---@class cuboid.Record
---@field run core.Run
---@field bytes string
---@field runs core.Run[] those that its data names
---@field marks any[]? what it was made from; while those stay the same, so does it

---@class cuboid.Book
---@field file core.Container
---@field workspace cuboid.Shared
---@field used cuboid.Uses the runs of the last commit seen, but for the pages of frames
---@field pages cuboid.Uses? those, which frames may share; counted when a commit first frees any
---@field fresh table<core.Run, true> those written since
---@field frames table<core.Run, core.Frame> by directory
---@field runs table<any, core.Run> by frame or page of a log; it holds while the run is used or fresh
local Book = {}
Book.__index = Book

---Marks a run in a record's data, so that it is kept.
M.Run = { __name = "cuboid.run" }

---@param run core.Run
---@return core.Run run
function Book:written(run)
  self.fresh[run] = true
  return run
end

---@param object any
---@return core.Run?
function Book:run_of(object)
  local run = self.runs[object]
  return (self.used[run] or self.fresh[run]) and run or nil
end

---@param frame core.Frame
---@return core.Frame paged the same cells, left in the file
---@return core.Run directory
function Book:shelve(frame)
  local directory = self:run_of(frame)
  if not directory then
    local paged
    directory, paged = self.file:put_frame(frame)
    self.frames[self:written(directory)], self.runs[frame], self.runs[paged] = paged, directory, directory
  end
  return self.frames[directory], directory
end

---@param data any
---@return string bytes
---@return core.Run[] runs
function Book:encode(data)
  local runs = {}
  local function named(kind, run)
    runs[#runs + 1] = run
    return kind, run
  end
  local bytes = core.encode(data, function(object)
    local metatable = getmetatable(object)
    if metatable == M.Run then return named("run", object[1]) end
    if metatable == log.Page then
      self.runs[object] = self:run_of(object) or self:written(self.file:put((self:encode(object.entries))))
      return named("log", self.runs[object])
    end
    if type(object) == "userdata" and metatable.__name == "cuboid.frame" then
      return named("frame", select(2, self:shelve(object)))
    end
    return objects.describe(self.workspace, object)
  end)
  return bytes, runs
end

---@param data any
---@param former cuboid.Record?
---@return cuboid.Record
function Book:put(data, former)
  local bytes, runs = self:encode(data)
  local run = former and former.bytes == bytes and former.run or self:written(self.file:put(bytes))
  return { run = run, bytes = bytes, runs = runs }
end

---Reads together, on all threads, the frames of a record that are not known yet.
---@param bytes string
function Book:read_frames(bytes)
  local directories = {}
  core.decode(bytes, function(kind, inner)
    if kind == "frame" and not self.frames[inner] then directories[#directories + 1] = inner end
    return true
  end)
  for i, frame in ipairs(self.file:get_frames(directories)) do
    self.frames[directories[i]] = frame
  end
end

---@param run core.Run
---@return any data
---@return cuboid.Record
function Book:get(run)
  local record = { run = run, bytes = self.file:get(run), runs = {} }
  if #record.bytes > BYTES_OF_MANY_FRAMES then self:read_frames(record.bytes) end
  local data = core.decode(record.bytes, function(kind, inner)
    if objects.REVIVERS[kind] then return objects.REVIVERS[kind](self.workspace, inner) end
    table.insert(record.runs, inner)
    if kind == "run" then return setmetatable({ inner }, M.Run) end
    local object ---@type cuboid.LogPage|core.Frame
    if kind == "log" then
      object = log.page(function() return (self:get(inner)) end)
    else
      object = self.frames[inner] or self.file:get_frames({ inner })[1]
      self.frames[inner] = object
    end
    self.runs[object] = inner
    return object
  end)
  return data, record
end

---@param counts cuboid.Uses
---@param revised table<core.Run, integer>
---@param records cuboid.Record[]
---@param step integer
local function count_records(counts, revised, records, step)
  for _, record in ipairs(records) do
    uses.count(counts, revised, { record.run }, step)
    uses.count(counts, revised, record.runs, step)
  end
end

---@param run core.Run
---@return core.Run[] pages none unless it is a large frame's directory
function Book:pages_of(run) return self.frames[run] and self.file:pages_of(self.frames[run]) or {} end

---@param revised table<core.Run, integer> the uses of runs, as a commit leaves them
---@return table<core.Run, integer> revised likewise, of their pages
function Book:revised_pages(revised)
  local pages = {}
  for run, count in pairs(revised) do
    if not self.pages and count == 0 and self:pages_of(run)[1] then
      local all = {}
      for directory in pairs(self.frames) do
        uses.count(all, all, self.used[directory] and self:pages_of(directory) or {}, 1)
      end
      self.pages = all
    end
  end
  for run, count in pairs(self.pages and revised or {}) do
    local step = (count > 0 and 1 or 0) - (self.used[run] and 1 or 0)
    if count == 0 or step ~= 0 then uses.count(self.pages, pages, self:pages_of(run), step) end
  end
  return pages
end

---Commits, and frees the chunks that no record names any more.
---@param root core.Run
---@param added cuboid.Record[]
---@param dropped cuboid.Record[]? nil for all that were there
---@param folds boolean whether the log is to be folded into the file
function Book:commit(root, added, dropped, folds)
  local revised = {}
  for _, runs in ipairs { self.fresh, not dropped and self.used or nil } do
    for run in pairs(runs) do
      revised[run] = 0
    end
  end
  count_records(self.used, revised, added, 1)
  count_records(self.used, revised, dropped or {}, -1)
  local pages = self:revised_pages(revised)
  for _, counts in ipairs { revised, pages } do
    for run, count in pairs(counts) do
      if count == 0 then self.file:remove(run) end
    end
  end
  uses.prepare(self.used, revised)
  uses.prepare(self.pages, pages)
  self.file:commit(root, folds)
  -- The commit stands, so nothing from here on may run out of memory.
  uses.apply(self.used, revised)
  uses.apply(self.pages, pages)
  self:forget_unused(revised)
end

---@param runs table<core.Run, any> none of them is fresh afterwards
function Book:forget_unused(runs)
  for run in pairs(runs) do
    if not self.used[run] then
      self.used[run], self.frames[run] = nil, nil
    end
    self.fresh[run] = nil
  end
end

---After another's commit.
---@param records cuboid.Record[] all that the file holds
function Book:follow(records)
  local used = {}
  count_records(used, used, records, 1)
  self.used, self.pages = used, nil
  self:forget_unused(self.frames)
  self:forget_unused(self.fresh)
end

---@param file core.Container
---@param workspace cuboid.Shared
---@return cuboid.Book
function M.new(file, workspace)
  local runs = setmetatable({}, { __mode = "k" })
  return setmetatable({ file = file, workspace = workspace, used = {}, fresh = {}, frames = {}, runs = runs }, Book)
end

return M
