-- Holds the SQLite extension, with its filters pushed down, to the plain evaluator. SEEDS=500 runs more models.
local difference = require "spec.random.difference"
local hosts = require "spec.fixtures.hosts"
local lists = require "spec.plain.lists"
local lpeg = require "lpeg"
local seeded = require "spec.hosts.seeded"
local seeds = require "spec.random.seeds"
local source = require "spec.random.source"

local function literal(text) return "'" .. text:gsub("'", "''") .. "'" end

---The model runs in the sandbox, so its rows are written out, and the prelude's names are globals for `where`.
local function model_for(seed)
  local usual = source.rows
  function source.rows(rows) return rows end
  local statements, tables = seeded.new(seed, 8)
  source.rows = usual
  local prelude = source.PRELUDE:gsub("local files[^\n]*", ""):gsub("local function", "function")
  local model = prelude .. "local _ = " .. table.concat(statements, "\n_ = ")
  -- Nor may it write a file of rejects.
  return model, model:find "files%.path" and {} or tables
end

local function names(list)
  return literal(table.concat(lists.map(list, function(name) return "[" .. name .. "]" end), ", "))
end

local function create(name, shown)
  local request = shown.request
  local arguments = "model = 'model.lua', cube = %s, rows = %s, measures = %s, where = %s"
  return ("CREATE VIRTUAL TABLE %s USING cuboid(" .. arguments .. ");"):format(
    name,
    literal(shown.cube),
    names(request.rows),
    names(request.measures),
    literal(source.value(request.where or {}))
  )
end

local function select_from(name, fields, filters)
  local terms = { "true" }
  for position, keys in pairs(filters) do
    local listed = table.concat(lists.map(keys, literal), ", ")
    terms[#terms + 1] = ('"%s" IN (%s)'):format(fields[position]:gsub("%.", "_"), listed)
  end
  return ("SELECT * FROM %s WHERE %s;"):format(name, table.concat(terms, " AND "))
end

-- What the shell prints in its mode "quote", with a line "end" after each answer.
local TEXT = "'" * lpeg.Cs((lpeg.P "''" / "'" + (1 - lpeg.P "'")) ^ 0) * "'"
local CELL = TEXT + "NULL" * lpeg.Cc(false) + (lpeg.R "09" + lpeg.S "+-.") * (1 - lpeg.S ",\n") ^ 0 / tonumber
local ANSWERS = lpeg.Ct((lpeg.Ct((lpeg.Ct(CELL * ("," * CELL) ^ 0) * "\n") ^ 0) * "end\n") ^ 0) * -1

local function records(rows, request)
  local columns = lists.join(request.rows, request.measures)
  return lists.map(rows, function(row)
    local record = {}
    for i, name in ipairs(columns) do
      record[name] = row[i] or nil
    end
    return record
  end)
end

describe("the SQLite extension", function()
  it("agrees with the plain evaluator", function()
    local folder <close> = hosts.folder()
    local compared, first, last = 0, seeds(10)
    for seed = first, last do
      local model, tables = model_for(seed)
      local script, trials = { (".load '%s'"):format(hosts.built "libcuboid"), ".mode quote" }, {}
      for i, shown in ipairs(tables) do
        script[#script + 1] = create("t" .. i, shown)
        for _, trial in ipairs(shown.trials) do
          trial.sql, trial.shown = select_from("t" .. i, shown.request.rows, trial.filters), shown
          trials[#trials + 1], script[#script + 1] = trial, trial.sql .. "\n.print end"
        end
      end
      folder:write("model.lua", model)
      folder:write("script.sql", table.concat(script, "\n"))
      local printed =
        hosts.try("cd %s && " .. hosts.ENVIRONMENT .. "sqlite3 -init /dev/null -bail < script.sql", folder.path)
      local answers = assert(ANSWERS:match(printed), ("seed %d: %s"):format(seed, printed:sub(-1000)))
      assert.equal(#trials, #answers)
      for i, trial in ipairs(trials) do
        local problem = difference.first(trial.answer, records(answers[i], trial.shown.request))
        assert(not problem, ("seed %d\n%s\n%s\n%s"):format(seed, create("t", trial.shown), trial.sql, problem))
        compared = compared + #answers[i]
      end
    end
    assert.is_true(compared > 100)
  end)
end)
