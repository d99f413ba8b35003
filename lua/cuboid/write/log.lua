---The load log: a list of pages for each cube, so that a load rewrites only the last one.
local check = require "cuboid.schema.check"

local M = {}

local PAGE_ENTRIES = 64

---@class cuboid.LogEntry
---@field source string
---@field serial integer its place among the loads of all cubes
---@field at integer seconds since 1970
---@field seconds number
---@field mode string?
---@field scenario string?
---@field measures string[]
---@field read integer
---@field loaded integer
---@field rejected integer
---@field digests table<string, string>? the files that it read, by their content
---@field clears boolean? it left no earlier fact of its measures

---@class cuboid.LogPage
---@field entries cuboid.LogEntry[]
---@field digests table<string, true>? once they have been needed
M.Page = { __name = "cuboid.log" }

function M.Page.__index(page, key)
  if key == "entries" then page.entries = page.read() end
  return rawget(page, key)
end

---@param read fun(): cuboid.LogEntry[] is called when they are first needed
---@return cuboid.LogPage
function M.page(read) return setmetatable({ read = read }, M.Page) end

---@param cube cuboid.Cube
---@param entry cuboid.LogEntry
---@return cuboid.LogPage[] log the cube's, with the entry
function M.with(cube, entry)
  local former = cube.base.log or {}
  local pages, last = table.move(former, 1, #former, 1, {}), former[#former]
  local entries = last and #last.entries < PAGE_ENTRIES and table.remove(pages).entries or {}
  entries = table.move(entries, 1, #entries, 1, {})
  entries[#entries + 1], pages[#pages + 1] = entry, setmetatable({ entries = entries }, M.Page)
  return pages
end

---@param page cuboid.LogPage
---@return table<string, true> digests of all that its loads read
local function digests_in(page)
  if not rawget(page, "digests") then
    local digests = {}
    for _, entry in ipairs(page.entries) do
      for digest in pairs(entry.digests or {}) do
        digests[digest] = true
      end
    end
    page.digests = digests
  end
  return page.digests
end

---The newest load of some content whose facts may still be in one of the measures.
---@param cube cuboid.Cube
---@param digest string
---@param measures string[]
---@return cuboid.LogEntry?
function M.find(cube, digest, measures)
  local wanted, pages = {}, cube.base.log or {}
  for _, name in ipairs(measures) do
    wanted[name] = true
  end
  local oldest = 1
  while pages[oldest] and not digests_in(pages[oldest])[digest] do
    oldest = oldest + 1
  end
  for page = #pages, oldest, -1 do
    local entries = pages[page].entries
    for i = #entries, 1, -1 do
      local entry = entries[i]
      local has_content = entry.digests and entry.digests[digest] and entry.loaded > 0 and not entry.scenario
      for _, name in ipairs((has_content or entry.clears) and entry.measures or {}) do
        if has_content and wanted[name] then return entry end
        if entry.clears then wanted[name] = nil end
      end
    end
  end
  return nil
end

---@param cube cuboid.Cube
---@param old string
---@param new string? nil where the measure is dropped
function M.rename(cube, old, new)
  local pages = {}
  for i, page in ipairs(cube.log or {}) do
    local entries = require("cuboid.schema.data").copy(page.entries)
    for _, entry in ipairs(entries) do
      local names = {}
      for _, name in ipairs(entry.measures) do
        names[#names + 1] = name ~= old and name or new
      end
      entry.measures = names
    end
    pages[i] = setmetatable({ entries = entries }, M.Page)
  end
  cube.log = pages[1] and pages
end

---@param entry cuboid.LogEntry
---@return string
function M.time_of(entry)
  return os.date("!%Y-%m-%dT%H:%M:%SZ", entry.at) --[[@as string]]
end

---@param cubes table<string, cuboid.Cube>
---@return table[] loads oldest first
function M.list(cubes)
  local loads, places = {}, {}
  for _, name in ipairs(check.sorted_keys(cubes)) do
    for _, page in ipairs(cubes[name].log or {}) do
      for _, entry in ipairs(page.entries) do
        loads[#loads + 1] = {
          cube = name,
          scenario = entry.scenario,
          source = entry.source,
          time = M.time_of(entry),
          seconds = entry.seconds,
          mode = entry.mode,
          read = entry.read,
          loaded = entry.loaded,
          rejected = entry.rejected,
        }
        places[loads[#loads]] = entry.serial
      end
    end
  end
  table.sort(loads, function(a, b) return places[a] < places[b] end)
  return loads
end

---@param workspace cuboid.Shared
---@return integer serial of the workspace's next load
function M.next_serial(workspace)
  local last = 0
  for _, cube in pairs(workspace.cubes) do
    local entries = cube.log and cube.log[#cube.log].entries
    last = math.max(last, entries and entries[#entries].serial or 0)
  end
  return last + 1
end

return M
