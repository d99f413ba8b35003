---A grid as text: as much of it as fits, and a count of the rest.
local check = require "cuboid.schema.check"
local core = require "cuboid.core"
local exhibits = require "cuboid.api.exhibit"
local layouts = require "cuboid.api.layout"

local M = {}

local OPTIONS = {
  rows = "number",
  columns = "number",
  width = "number",
  height = "number",
  labels = "boolean|string",
  language = "string",
  color = "boolean",
  caption = "boolean",
  indent = "boolean",
  bars = "boolean|string",
  sparklines = "boolean",
}
local DEFAULT_ROWS, DEFAULT_COLUMNS = 200, 40
---To a width, this many columns are laid out, so that their total is at hand.
local FITTED_COLUMNS = 400
local SPARE_LINES, LEAST_ROWS = 7, 3
local WIDEST_MARK, NARROWEST_MARK = 24, 4

---@param count integer
---@param noun string
---@return string?
local function more(count, noun)
  return count > 0 and ("%s more %s%s"):format(core.figure(count), noun, count == 1 and "" or "s") or nil
end

---The heading of the one column in which all the fields are indented.
---@param fields cuboid.LaidField[]
---@return string
local function corner_of(fields)
  local names = {}
  for i, field in ipairs(fields) do
    local follows_its_dimension = i > 1 and fields[i - 1].dimension == field.dimension and field.label == field.name
    names[i] = follows_its_dimension and field.label:gsub("^.-%.", "") or field.label
  end
  return table.concat(names, " / ")
end

---@param shape cuboid.GridShape
---@param options table
---@return core.Printout
---@return cuboid.GridShape shape with only the rows that are printed, where they are not simply the first
---@return integer? rows in the whole grid, if the shape has fewer
local function printout_of(shape, options)
  local function setting(name, default) return layouts.most_shown({ [name] = options[name] or default }, name) end
  local width, page = options.width and math.min(setting "width", 1 << 20), shape.page
  local room = options.height and math.max(setting "height" - SPARE_LINES - #shape.columns, LEAST_ROWS)
  local indent = shape.rows[2] and (options.indent or options.indent == nil and shape.folds and shape.folds[1] ~= nil)
  local printout = {
    rows = setting("rows", page and math.huge or room or DEFAULT_ROWS),
    columns = setting("columns", width and FITTED_COLUMNS or DEFAULT_COLUMNS),
    width = width,
    mark_width = width and math.min(WIDEST_MARK, math.max(width // 4, NARROWEST_MARK)) or WIDEST_MARK,
    indent = indent,
    sparklines = options.sparklines,
    color = options.color,
    is_of_facts = shape.slice ~= nil and not indent,
    tells_apart = shape.request ~= nil and options.labels ~= false,
  }
  local count
  if page and indent and not options.rows then
    -- A member stands above what is under it, so it needs its total, which may be on a later page.
    shape = setmetatable({ frame = page.whole }, { __index = shape })
    shape.frame = require("cuboid.api.navigate.page").frame_of(shape, page.first - 1, page.size, true)
  elseif options.height and shape.rows[1] then
    shape, printout.rows, printout.gap_after = setmetatable({}, { __index = shape }), math.maxinteger, printout.rows
    shape.frame, count = require("cuboid.api.navigate.page").frame_of(shape, 0, printout.gap_after, true)
  end
  return printout, shape, count
end

---@param shape cuboid.GridShape
---@param printout core.Printout
---@param wording cuboid.Wording
---@param bars boolean|string|nil
---@return cuboid.Description
---@return string? lines unless there are no rows
---@return core.Omissions?
local function print_table(shape, printout, wording, bars)
  local dressed, exhibit, described = exhibits.of(shape, wording --[[@as table]])
  if core.grid_size(shape) == 0 then return described end
  local barred = type(bars) == "string" and check.choice(bars, shape.measures, 'option "bars"')
  printout.bars = barred and check.index_of(described.measures, barred) or bars and 1 or nil
  printout.corner = printout.indent and corner_of(described.rows) or nil
  exhibit.measure_is_captioned = #described.columns > 0 and #described.measures <= 1
  return described, core.grid_text(dressed, wording.labels ~= false, printout, exhibit)
end

---@param omitted core.Omissions
---@param rows integer? in the whole grid
---@param page cuboid.Paging?
---@return string[]
local function notes_of(omitted, rows, page)
  local cut, notes = {}, {}
  cut[#cut + 1] = more(rows and rows - omitted.shown_rows or omitted.rows, "row")
  cut[#cut + 1] = more(omitted.columns, "column")
  cut[#cut + 1] = more(omitted.fields, "dimension")
  cut[#cut + 1] = more(omitted.measures, "measure")
  notes[1] = cut[1] and "... " .. table.concat(cut, " and ")
  if page then
    local first, last, all = core.figure(page.first), core.figure(page.last), core.figure(page.rows)
    notes[#notes + 1] = ("Page %d: %s to %s of %s"):format(page.number, first, last, all)
  end
  return notes
end

---@param shape cuboid.GridShape
---@param options table?
---@return string
function M.of(shape, options)
  options = check.options(options, OPTIONS, "grid:text")
  local printout, printed, rows = printout_of(shape, options)
  local wording = { labels = options.labels, language = options.language }
  local described, body, omitted = print_table(printed, printout, wording, options.bars)
  if omitted and not omitted.fits and options.labels == nil then
    wording.labels = "short"
    described, body, omitted = print_table(printed, printout, wording, options.bars)
  end
  local lines = {}
  local function add(text, tone)
    lines[#lines + 1] = core.paint(core.display(text, printout.width), options.color and tone or nil)
  end
  if options.caption then
    local scenario = shape.cube.scenario and (" in %s"):format(shape.cube.scenario.name) or ""
    add(described.title .. scenario .. (described.subtitle and " · " .. described.subtitle or ""), "faint")
  end
  if not omitted then
    add "(no rows)"
    return table.concat(lines, "\n")
  end
  if #described.columns > 0 and #described.measures == 1 then add(described.measures[1].label, "strong") end
  lines[#lines + 1] = body
  for _, note in ipairs(notes_of(omitted, rows, shape.page)) do
    add(note, "faint")
  end
  return lines[2] and table.concat(lines, "\n") or lines[1]
end

return M
