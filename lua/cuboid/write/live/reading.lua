---One call's reading of the live sources: a transaction for each database, and no statement sent twice.
---
---R1: a new member changes the size of every selection, so the call that meets one starts again. What it has read stays
---    right, as members keep their ids.
local check = require "cuboid.schema.check"
local core = require "cuboid.core"
local layouts = require "cuboid.write.live.layout"
local segment_lists = require "cuboid.plan.segments"
local sql = require "cuboid.write.sql"
local statements = require "cuboid.write.live.statement"
local zones = require "cuboid.write.sql.zones"

local M = {}

local NOT_PLAIN = "is not a plain number"
local UNEXPECTED = { dates = "is not a plain date that was expected", keys = "is not a tidy key that was expected" }

---@class cuboid.Sent
---@field source string
---@field sql string
---@field rows integer
---@field seconds number
---@field ungrouped string?

---@class cuboid.LiveReading
---@field workspace cuboid.Shared
---@field thread thread
---@field is_fresh boolean? it reads no pulled summary
---@field is_stale boolean? the call must start again
---@field sessions table<string, cuboid.SqlSession> by URL
---@field results table<cuboid.SavedAttachment, table<string, core.Frame[]>>
---@field sent cuboid.Sent[]
---@field grown table<cuboid.Dimension, core.Outline>
---@field wanted table<cuboid.Axis, boolean> those whose every member matters
---@field tested table<cuboid.Axis, boolean> those whose members a predicate has been asked about
---@field touched table<cuboid.SavedAttachment, boolean>
---@field listed table<cuboid.SavedAttachment, table<cuboid.Axis, core.Frame[]>>
---@field ungrouped table<cuboid.SavedAttachment, string> why a source's rows have to travel
---@field parents table<cuboid.Cube, table<cuboid.Axis, table>> those that have live facts
---@field [string] any what cuboid.write.live gives the planner

---@type table<cuboid.SavedAttachment, cuboid.LiveLayout>
local described = setmetatable({}, { __mode = "k" })

---@type table<cuboid.SavedAttachment, cuboid.Irregularities>
local irregular = setmetatable({}, { __mode = "k" })

---@param workspace cuboid.Shared
---@return cuboid.LiveReading
function M.new(workspace)
  local reading =
    { workspace = workspace, thread = coroutine.running(), sessions = {}, results = {}, sent = {}, listed = {} }
  reading.grown, reading.wanted, reading.touched, reading.parents, reading.ungrouped = {}, {}, {}, {}, {}
  reading.tested = {}
  return reading
end

---@param reading cuboid.LiveReading
function M.close(reading)
  for url, session in pairs(reading.sessions) do
    reading.sessions[url] = nil
    session:close()
  end
end

---@param reading cuboid.LiveReading
function M.stop_if_stale(reading)
  if reading.is_stale then error("the query met new members, and starts again", 0) end
end

---Also after a transaction within the call has been rolled back.
---@param reading cuboid.LiveReading
function M.install_members(reading)
  for dimension, outline in pairs(reading.grown) do
    if dimension.outline ~= outline then
      dimension.outline, reading.workspace.version, reading.is_stale = outline, reading.workspace.version + 1, true
    end
  end
end

---A connection that is lost takes its transaction along, so what was read through it is read again.
---@generic T
---@param reading cuboid.LiveReading
---@param attachment cuboid.Attachment
---@param text string
---@param use fun(reader: cuboid.Reader): T
---@return T
local function ask(reading, attachment, text, use)
  local source, engine = attachment.source, attachment.cube.engine
  local function read(session)
    zones.follow(attachment.cube, session)
    local reader <close> = session:reader(text)
    return use(reader)
  end
  return sql.retrying(source, function()
    local earlier = reading.sessions[source.url]
    reading.sessions[source.url] = sql.connect(engine, source, earlier)
    local worked, result = pcall(read, reading.sessions[source.url])
    if worked then return result end
    if type(result) == "string" and result:sub(-#core.PASSING) == core.PASSING then
      reading.sessions[source.url] = reading.sessions[source.url]:close()
      if earlier and next(reading.results) then
        reading.results, reading.is_stale = {}, true
      end
    end
    described[attachment.saved] = nil
    error(result, 0)
  end)
end

---The columns are asked for once, and again after any fault.
---@param reading cuboid.LiveReading
---@param attachment cuboid.Attachment
---@return cuboid.LiveLayout
function M.layout(reading, attachment)
  irregular[attachment.saved] = irregular[attachment.saved] or {}
  local function describe(reader) return layouts.new(attachment, reader, irregular[attachment.saved]) end
  local layout = described[attachment.saved]
  if not (layout and layouts.is_current(layout, attachment.cube)) then
    layout = ask(reading, attachment, statements.description(attachment.source), describe)
  end
  described[attachment.saved] = layout
  return layout
end

---New members are taken only once the source has listed them all, so that their order does not depend on the query.
---@param reading cuboid.LiveReading
---@param statement cuboid.Statement
---@param outlines table<string, core.Outline>
---@param is_listing boolean
---@return boolean is_taken
local function take_members(reading, statement, outlines, is_listing)
  local grown, is_taken = {}, true
  for i, need in ipairs(statement.needs) do
    local axis, outline = need.axis, outlines[statement.plan.axes[i].name]
    if outline and (#outline ~= #axis.dimension.outline or outline:moves() ~= axis.dimension.outline:moves()) then
      is_taken = is_taken and (is_listing or reading.wanted[axis] == true)
      grown[axis.dimension], reading.wanted[axis], reading.is_stale = outline, true, true
    end
  end
  for dimension, outline in pairs(is_taken and grown or {}) do
    reading.grown[dimension] = outline
  end
  M.install_members(reading)
  return is_taken
end

---@param reading cuboid.LiveReading
---@param attachment cuboid.Attachment
---@param statement cuboid.Statement
---@return core.Loaded
local function load(reading, attachment, statement)
  local started = core.clock()
  for i, need in ipairs(statement.needs) do
    statement.plan.axes[i].outline = need.axis.dimension.outline
  end
  statement.plan.is_strict = true
  local function read(reader) return (core.load_facts(attachment.cube.engine, reader, statement.plan)) end
  local loaded = ask(reading, attachment, statement.text, read)
  if loaded.read > attachment.most_rows then
    check.fail(
      "%s would send more than %d rows%s; select fewer members, or raise the option most_rows of attach",
      attachment.title,
      attachment.most_rows,
      statement.ungrouped and ", as " .. statement.ungrouped or ""
    )
  end
  local sent = { source = attachment.saved.name, sql = statement.text, ungrouped = statement.ungrouped }
  sent.rows, sent.seconds = loaded.read, core.clock() - started
  table.insert(reading.sent, sent)
  return loaded
end

---Sets `is_stale` rather than raising, so the caller must see to that before it uses a selection again.
---@param reading cuboid.LiveReading
---@param attachment cuboid.Attachment
---@param order cuboid.Order
---@return core.Frame[] segments
---@return cuboid.Statement? statement nil where none was needed
function M.send(reading, attachment, order)
  local layout = M.layout(reading, attachment)
  order.ungrouped = order.ungrouped or order.reductions[1] and reading.ungrouped[attachment.saved]
  local statement = statements.new(attachment, layout, order)
  if not statement then return {} end
  -- A dimension that is mapped to a constant adds a column to the result, and nothing to the text.
  local columns = segment_lists.joined(check.names(statement.plan.axes), check.names(statement.plan.measures))
  local key = statement.text .. table.concat(columns, "\0")
  local segments = (reading.results[attachment.saved] or {})[key]
  if segments then return segments, statement end
  local worked, loaded = pcall(load, reading, attachment, statement)
  if not worked then
    for kind, words in pairs(UNEXPECTED) do
      if type(loaded) == "string" and loaded:find(words, 1, true) and not irregular[attachment.saved][kind] then
        irregular[attachment.saved][kind] = true
        return M.send(reading, attachment, order)
      end
    end
    if statement.ungrouped or type(loaded) ~= "string" or not loaded:find(NOT_PLAIN, 1, true) then error(loaded, 0) end
    reading.ungrouped[attachment.saved] = "a value is text that only a load can read"
    return M.send(reading, attachment, order)
  end
  if take_members(reading, statement, loaded.outlines, not order.reductions[1]) then
    reading.results[attachment.saved] = reading.results[attachment.saved] or {}
    reading.results[attachment.saved][key] = loaded.segments
  end
  return loaded.segments, statement
end

return M
