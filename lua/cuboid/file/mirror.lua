---Keeps a workspace in memory and its file alike: it follows others' commits, and saves what has changed here.
local SECTIONS = require "cuboid.file.sections"
local blueprints = require "cuboid.write.blueprint"
local books = require "cuboid.file.book"
local carrying = require "cuboid.file.carry"
local contents = require "cuboid.write.contents"
local core = require "cuboid.core"
local temporaries = require "cuboid.write.temporary"

local M = {}

---@class cuboid.Mirror
---@field workspace cuboid.Shared
---@field book cuboid.Book
---@field root core.Run|false|nil the commit that the workspace shows; false where that is not known
---@field listing cuboid.Record? the record of that root
---@field listed table its data
---@field held cuboid.Temporaries? until they are back in place; a snapshot's come from its workspace
---@field vetted { marks: any[] }? the definitions that were last found to need no temporary one
---@field model cuboid.Record?
---@field records table<string, table<string, cuboid.Record|{ marks: any[] }>> by section, then by owner
local Mirror = {}
Mirror.__index = Mirror

---@param record { marks: any[]? }?
---@param marks any[]
---@return boolean
local function is_made_from(record, marks)
  local former = record and record.marks
  if not former or #former ~= #marks then return false end
  for i, mark in ipairs(marks) do
    if not rawequal(mark, former[i]) then return false end
  end
  return true
end

---@param section cuboid.Section
---@param runs table<string, core.Run>
function Mirror:follow_section(section, runs)
  local former, records = self.records[section.name] or {}, {}
  for name, owner in pairs(self.workspace[section.of]) do
    local record, data = former[name], nil
    if not owner.is_temporary and not (record and record.run == runs[name]) then
      record = {}
      if runs[name] then
        data, record = self.book:get(runs[name])
      end
      section.install(self.book, owner, data)
      record.marks = section.marks(owner)
    end
    records[name] = record
  end
  self.records[section.name] = records
end

---Users keep holding a dimension that another process has dropped and defined again, but not its members.
---@param births table<string, string>
---@return cuboid.Dimension[] dimensions which must be held until they are installed
function Mirror:follow_births(births)
  local dimensions = {}
  for name, birth in pairs(births) do
    local dimension = self.workspace.make.dimension(name)
    if dimension.birth and dimension.birth ~= birth then
      carrying.drop_on(self.held, dimension)
      dimension.life, self.model = (dimension.life or 0) + 1, nil
    end
    dimension.birth, dimensions[#dimensions + 1] = birth, dimension
  end
  return dimensions
end

---@param root core.Run
function Mirror:follow(root)
  local workspace, book = self.workspace, self.book
  local listed, listing = book:get(root)
  local held = self.held or carrying.held(workspace)
  self.root, self.listing, self.listed, self.held = false, nil, {}, held
  local _ = self:follow_births(listed.births)
  if not (self.model and self.model.run == listed.model) then
    self.model, self.records = nil, {}
    local model, record = book:get(listed.model)
    carrying.install_over(workspace, model, held)
    self.model = record
  end
  contents.keep_scenarios(workspace, listed.parents)
  for _, section in ipairs(SECTIONS) do
    self:follow_section(section, listed[section.name] or {})
  end
  carrying.put_back(workspace, held)
  self.model.marks = blueprints.marks(workspace)
  workspace.version = workspace.version + 1
  local all = { listing, self.model }
  for _, records in pairs(self.records) do
    for _, record in pairs(records) do
      all[#all + 1] = record.run and record
    end
  end
  book:follow(all)
  self.root, self.listing, self.listed, self.held = root, listing, listed, nil
end

---Has the next call read everything but the model from the file.
function Mirror:forget()
  self.root, self.records, self.listing, self.listed = false, {}, nil, {}
end

---@return cuboid.Record
function Mirror:save_model()
  local all = self.workspace.has_temporaries and temporaries.marks(self.workspace)
  if all and not is_made_from(self.vetted, all) then
    temporaries.check_unneeded(self.workspace)
    self.vetted = { marks = all }
  end
  local marks = blueprints.marks(self.workspace)
  if self.model and is_made_from(self.model, marks) then return self.model end
  local record = self.book:put(temporaries.split(self.workspace), self.model)
  record.marks = marks
  return record
end

---What a commit changes.
---@class cuboid.Turnover
---@field records table<string, table<string, cuboid.Record>>
---@field listed table the root's data
---@field added cuboid.Record[]
---@field dropped cuboid.Record[]

---@param turnover cuboid.Turnover
---@param former cuboid.Record?
---@param record cuboid.Record?
local function replace(turnover, former, record)
  turnover.dropped[#turnover.dropped + 1] = former and former.run and former
  turnover.added[#turnover.added + 1] = record and record.run and record
end

---Sets an entry in a copy of one of the tables in `maps`, which is made for the first that differs.
---@param maps table<string, table>
---@param formers table<string, table>
---@param which string
---@param key string
---@param value any
local function patch(maps, formers, which, key, value)
  if maps[which][key] == value then return end
  if maps[which] == formers[which] then maps[which] = core.copy(formers[which], 1) end
  maps[which][key] = value
end

---@param section cuboid.Section
---@param turnover cuboid.Turnover
function Mirror:save_section(section, turnover)
  local owners, formers = self.workspace[section.of], self.records[section.name]
  turnover.records[section.name], turnover.listed[section.name] =
    formers or {}, formers and self.listed[section.name] or {}
  local function save(name, owner)
    local former, record = formers and formers[name], nil
    if owner and not owner.is_temporary then
      if is_made_from(former, section.marks(owner)) then return end
      local data = section.describe(self.book, owner)
      record = data and self.book:put(data, former) or {}
      record.marks = section.marks(owner)
    end
    replace(turnover, former, record)
    patch(turnover.records, self.records, section.name, name, record)
    patch(turnover.listed, self.listed, section.name, name, record and record.run)
  end
  local noted = formers and section.of == "scenarios" and self.workspace.unsaved
  for name in next, noted or owners do
    save(name, rawget(owners, name))
  end
  for name in pairs(not noted and formers or {}) do
    if not rawget(owners, name) then save(name, nil) end
  end
end

---@param listed table the root's data, with its sections
function Mirror:list_owners(listed)
  local workspace, former = self.workspace, self.listed
  listed.parents = former.parents or contents.parents(workspace)
  for name in pairs(workspace.unsaved) do
    local scenario = rawget(workspace.scenarios, name)
    patch(listed, former, "parents", name, scenario and (scenario.parent and scenario.parent.name or false))
  end
  listed.births = listed.members == former.members and former.births or {}
  for name, dimension in pairs(listed.births ~= former.births and workspace.dimensions or {}) do
    dimension.birth = dimension.birth or listed.members[name]
    listed.births[name] = dimension.birth
  end
end

---Commits, unless nothing has changed. If it fails, the mirror is as it was.
function Mirror:save()
  local book, model, unsaved = self.book, self:save_model(), {}
  local turnover = { records = {}, listed = { model = model.run }, added = {}, dropped = {} }
  for _, section in ipairs(SECTIONS) do
    self:save_section(section, turnover)
  end
  local listed, listing = turnover.listed, self.listing
  self:list_owners(listed)
  for key, value in pairs(listed) do
    if not listing or value ~= self.listed[key] then
      listing = book:put(listed, listing)
      break
    end
  end
  if listing.run ~= self.root then
    replace(turnover, self.model, model)
    replace(turnover, self.listing, listing)
    local has_loaded = listed.loads ~= self.listed.loads or listed.checkpoints ~= self.listed.checkpoints
    book:commit(listing.run, turnover.added, self.listing and turnover.dropped, has_loaded)
  end
  self.root, self.listing, self.listed = listing.run, listing, listed
  self.model, self.records, self.workspace.unsaved = model, turnover.records, unsaved
end

---@param file core.Container
---@param workspace cuboid.Shared
---@return cuboid.Mirror
function M.new(file, workspace)
  workspace.unsaved = {}
  return setmetatable({ workspace = workspace, book = books.new(file, workspace), records = {}, listed = {} }, Mirror)
end

return M
