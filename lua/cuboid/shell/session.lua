---What the REPL knows: its globals, its workspace, and the grids that it has shown.
local check = require "cuboid.schema.check"
local cuboid = require "cuboid"
local public = require "cuboid.shell.help.public"
local screen = require "cuboid.shell.screen"
local spelling = require "cuboid.api.spelling"
local transcripts = require "cuboid.shell.transcript"

local M = {}

local MOST_VIEWS = 20

---@class cuboid.ShownGrid
---@field grid cuboid.Grid
---@field code string? what was typed to make it

---@class cuboid.Session
---@field globals table apart from Lua's own, so that `type = "x"` cannot break the engine
---@field workspace cuboid.Workspace
---@field file string? the one that was opened
---@field cube cuboid.Cube? the one that commands act on
---@field views cuboid.ShownGrid[] the last is `_`
---@field recalled cuboid.ShownGrid? what `_` was, if the current entry has read it
---@field bound table<string, string> the global that each cube was given, by its name
---@field style table options of `grid:text`
---@field transcript cuboid.Transcript
---@field notices file* where what is not a result goes
---@field is_timed boolean?
---@field is_over boolean?
local Session = {}
Session.__index = Session

---@return cuboid.ShownGrid?
function Session:last() return self.views[#self.views] end

---@param grid cuboid.Grid
---@param code string?
function Session:remember(grid, code)
  table.insert(self.views, { grid = grid, code = code })
  if #self.views > MOST_VIEWS then table.remove(self.views, 1) end
  self.cube = grid.cube or self.cube
end

---@param grid cuboid.Grid
function Session:draw(grid)
  local look, options = screen.look(io.stdout), {}
  for name, value in pairs(self.style) do
    options[name] = value
  end
  local bars = self.style.bars
  if type(bars) == "string" and not check.index_of(grid:describe().measures, bars) then options.bars = true end
  if grid.shape.slice then options.bars = nil end
  if look.height then
    options.width, options.height, options.color, options.caption = look.width, look.height, look.color, true
  end
  io.stdout:write(grid:text(options), "\n")
end

---@param grid cuboid.Grid
---@param code string?
function Session:show(grid, code)
  self:draw(grid)
  self:remember(grid, code)
end

---@param text string
---@param tone string?
function Session:tell(text, tone) screen.say(self.notices, text, tone) end

---@param cube cuboid.Cube
---@return string? code
function Session:global_of(cube)
  for _, name in ipairs(check.sorted_keys(self.globals)) do
    if self.globals[name] == cube and spelling.is_identifier(name) then return name end
  end
  return nil
end

---@param view cuboid.ShownGrid
---@return string? expression that makes its grid again
function Session:code_of(view)
  local cube = view.grid.cube
  local global = cube and self:global_of(cube)
  -- Findings and the like are in a cube of their own, which no script could name.
  if cube and not global and cube.workspace ~= self.workspace.shared then return view.code end
  local is_spelt, code = pcall(view.grid.script, view.grid, global)
  return is_spelt and code or view.code
end

---A cube of an earlier workspace keeps its global until a new one needs the name.
---@param global string
---@return boolean
function Session:is_free(global)
  local value = self.globals[global]
  local is_earlier = public.kind_of(value) == "cube" and value.workspace ~= self.workspace.shared
  return spelling.is_identifier(global) and (value == nil or is_earlier)
end

---Follows the global `ws`, and gives each new cube a global.
function Session:bind_cubes()
  local globals = self.globals
  if public.kind_of(globals.ws) == "workspace" and globals.ws ~= self.workspace then
    self.workspace, self.bound, self.cube = globals.ws, {}, nil
  end
  for _, name in ipairs(check.sorted_keys(self.workspace.cubes)) do
    local cube = self.workspace.cubes[name]
    if not self.bound[name] and not self:global_of(cube) then
      local global = name:gsub("[^0-9A-Za-z_]+", "_"):gsub("^%d", "cube_%0"):gsub("^_*$", "cube")
      while not self:is_free(global) do
        global = global .. "_"
      end
      globals[global] = cube
    end
    if not self.bound[name] then
      self.bound[name] = self:global_of(cube)
      local key = spelling.is_identifier(name) and "." .. name or ("[%s]"):format(spelling.code(name))
      self.transcript:bind(self.bound[name], "ws.cubes" .. key)
    end
    self.cube = self.cube or cube
  end
end

---@param opened cuboid.Opened
---@param file string?
function Session:adopt(opened, file)
  self.globals.ws, self.file = opened.workspace, file
  self.transcript = transcripts.new(opened.code)
  self:bind_cubes()
  -- The last grid that a script has printed is where the session goes on.
  local last = self:last()
  self.views = {}
  if last and last.grid.cube and last.grid.cube.workspace == self.workspace.shared then self:remember(last.grid) end
  for _, note in ipairs(opened.notes) do
    self:tell(note, "faint")
  end
  if self.cube then
    local look = screen.look(self.notices)
    self.notices:write(require("cuboid.shell.overview").of(self.workspace, look), "\n")
  end
  for _, name in ipairs(check.sorted_keys(self.bound)) do
    if self.bound[name] ~= name then self:tell(("%s is the global %s."):format(check.quote(name), self.bound[name])) end
  end
  for _, warning in ipairs(opened.warnings) do
    screen.say(io.stderr, warning, "negative")
  end
end

---@param path string
---@param options cuboid.Opening
function Session:open(path, options)
  options.globals, options.lenient = self.globals, true
  local opened = require("cuboid.shell.source").open(path, options)
  self.globals.arg = nil
  self:adopt(opened, path)
end

---@param session cuboid.Session
---@return table
local function built_ins(session)
  local given = setmetatable({ cuboid = cuboid }, { __index = _G })
  function given.help(subject)
    local text = require("cuboid.shell.help").text(subject, screen.look(io.stdout))
    io.stdout:write(text, "\n")
  end
  function given.print(...)
    print(...)
    if public.kind_of((...)) == "grid" then session:remember((...)) end
  end
  function given.dofile(path) return require("cuboid.shell.script").load(path, session.globals)() end
  return given
end

---@param notices file*
---@return cuboid.Session
function M.new(notices)
  local session = setmetatable({ views = {}, bound = {}, style = {}, notices = notices }, Session)
  local given = built_ins(session)
  session.globals = setmetatable({}, {
    __index = function(_, name)
      if name ~= "_" then return given[name] end
      session.recalled = session.recalled or session:last()
      return (session:last() or {}).grid
    end,
  })
  given._G, session.workspace = session.globals, cuboid.open()
  local code = 'local cuboid = require "cuboid"\nlocal ws = cuboid.open()\n'
  session:adopt { workspace = session.workspace, code = code, notes = {}, warnings = {} }
  return session
end

return M
