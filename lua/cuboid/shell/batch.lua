---The commands that answer once and exit. Only the answer goes to standard output.
local check = require "cuboid.schema.check"
local cuboid = require "cuboid"
local phrases = require "cuboid.shell.phrases"
local screen = require "cuboid.shell.screen"
local sources = require "cuboid.shell.source"

local M = {}

---@param options table
---@return cuboid.Opened
local function open(options)
  local stdout = io.stdout
  local _ <close> = setmetatable({}, { __close = function() rawset(io, "stdout", io.output(stdout)) end })
  rawset(io, "stdout", io.output(io.stderr))
  local function print(...)
    local values = table.pack(...)
    for i = 1, values.n do
      values[i] = tostring(values[i])
    end
    io.stderr:write(table.concat(values, "\t"), "\n")
  end
  options.readonly, options.globals = true, setmetatable({ print = print }, { __index = _G })
  local opened = sources.open(options.file, options)
  for _, warning in ipairs(opened.warnings) do
    screen.say(io.stderr, warning)
  end
  return opened
end

---@param workspace cuboid.Workspace
---@param options table
---@return cuboid.Cube
local function cube_of(workspace, options)
  local names, file = check.sorted_keys(workspace.cubes), check.quote(options.file)
  if not names[1] then check.fail("%s has no cubes", file) end
  if names[2] and not options.cube then
    check.fail("%s has %d cubes, so name one with --cube; %s", file, #names, check.suggest(nil, names))
  end
  local name = options.cube or names[1]
  return workspace.cubes[name] or check.unknown(file, "cube", name, names)
end

---@param workspace cuboid.Workspace
---@param texts string[] each a scenario's name, or else several with commas between
---@return string[]?
local function scenarios_of(workspace, texts)
  local names = {}
  for _, text in ipairs(texts) do
    for _, name in ipairs(workspace.scenarios[text] and { text } or phrases.split(text, ",")) do
      names[#names + 1] = workspace.scenarios[name] and name or phrases.unquoted(name)
    end
  end
  return names[1] and names
end

---@param cube cuboid.Cube
---@param options table
---@return table
local function request_of(cube, options)
  local function names(option, resolve)
    local listed = {}
    for _, text in ipairs(options[option]) do
      local more = phrases.names(cube, text, resolve)
      table.move(more, 1, #more, #listed + 1, listed)
    end
    return listed[1] and listed
  end
  return {
    rows = names("rows", phrases.field),
    columns = names("columns", phrases.field),
    measures = names "measures",
    order = names "order",
    where = phrases.where(cube, options.where),
    having = options.having,
    top = options.top and (tonumber(options.top) or options.top),
    totals = options.totals,
    empty = options.empty,
  }
end

---@param grid cuboid.Grid
---@param options table
local function write(grid, options)
  local settings = phrases.settings(options.set)
  settings.language, settings.chart = options.language, options.chart
  if options.labels then settings.labels = options.labels ~= "off" and options.labels end
  if options.output and options.output ~= "-" then
    settings.format = options.format
    return grid:save(options.output, settings)
  end
  local format, look = options.format or "text", screen.look(io.stdout)
  if not look.height then return io.stdout:write(grid:render(format, settings)) end
  if format == "text" then
    settings.width, settings.color = settings.width or look.width, look.color
    return io.stdout:write(grid:text(settings), "\n")
  end
  if require("cuboid.api.renderers").named(format).binary then
    check.fail("%s is not text, so name a file with --output", format)
  end
  io.stdout:write(screen.safe(grid:render(format, settings)))
end

---@param options table
function M.query(options)
  local opened = open(options)
  local cube = cube_of(opened.workspace, options)
  if options.format then require("cuboid.api.renderers").named(options.format) end
  if options.output then sources.keep(options.file, options.output) end
  for _, text in ipairs(options.calc) do
    local name, formula = phrases.equation(text)
    cube:calc(name, formula, { temporary = true })
  end
  local request = request_of(cube, options)
  request.scenarios = scenarios_of(opened.workspace, options.scenario)
  write(cube:query(request), options)
end

---@param options table
---@return cuboid.Source
local function table_of(options)
  local kind = sources.kind(options.file)
  if kind == "script" or kind == "workspace" then
    check.fail('%s is a %s, not a table; try "cuboid info"', check.quote(options.file), kind)
  end
  return sources.table(options.file, options)
end

---@param options table
function M.profile(options) screen.say(io.stdout, tostring(cuboid.profile(table_of(options)))) end

---@param options table
function M.infer(options) io.stdout:write(cuboid.infer(table_of(options))) end

---@param command "info"|"check"
---@param path string
---@return integer status
local function inspect(command, path)
  local text, is_sound = require("cuboid.shell.inspect")[command](path)
  screen.say(is_sound and io.stdout or io.stderr, (text:gsub("\n$", "")))
  return is_sound and 0 or 1
end

---@param options table
---@return integer? status
function M.info(options)
  if sources.kind(options.file) == "workspace" then return inspect("info", options.file) end
  local opened = open(options)
  for _, note in ipairs(opened.notes) do
    screen.say(io.stdout, note)
  end
  io.stdout:write(require("cuboid.shell.overview").of(opened.workspace, screen.look(io.stdout)), "\n")
end

---@param options table
---@return integer status
function M.check(options) return inspect("check", options.file) end

return M
