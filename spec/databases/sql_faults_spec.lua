-- What real servers seldom do on request. spec/servers has the specs that use real ones.
local cuboid = require "cuboid"
local files = require "spec.fixtures.files"
local json = require "dkjson"
local process = require "spec.bench.process"
local refusals = require "spec.fixtures.refusals"
local socket = require "socket"

local COLUMNS = { { name = "city", type = "varchar" }, { name = "amount", type = "decimal(20,2)" } }

local function reply(status, body) return ("HTTP/1.1 %s\r\nConnection: close\r\n\r\n%s"):format(status, body or "") end

local function page(next_page, rows, failure)
  local body = { id = "q1", stats = { state = failure and "FAILED" or "RUNNING" }, data = rows, error = failure }
  body.columns, body.nextUri = rows and COLUMNS, next_page and "HERE/v1/statement/q1/" .. next_page
  return reply(200, json.encode(body))
end

local BERN, CHUR = { { "Bern", "0.10" } }, { { "Chur", "0.20" }, { "Chur", json.null } }

describe("a database that fails", function()
  local ws, cube, running

  ---Stops the server, and returns the requests that it had.
  local function requests()
    os.execute("kill " .. running.id)
    local lines = {}
    for line in running.output:lines() do
      lines[#lines + 1] = line
    end
    running.output:close()
    running = nil
    return lines
  end

  local function serve(replies, pem)
    if running then requests() end
    local items = {}
    for i, text in ipairs(replies) do
      items[i] = ("%q"):format(text)
    end
    local script = files.holding(("return { %s }"):format(table.concat(items, ", ")))
    local output =
      assert(io.popen(("echo $$; exec lua5.4 spec/fixtures/mock_server.lua %s %s"):format(script, pem or "")))
    running = { output = output, id = output:read "l" }
    return ("trino://ann@127.0.0.1:%d/shop/main"):format(output:read "l")
  end

  local function refused(url, options, ...)
    local source = cuboid.sql(url, "select * from orders", options)
    return refusals.of_call(ws, function() cube:load(source) end, url, ...)
  end

  ---Loads in a process with those variables, and returns what it prints.
  local function load_with(variables, url)
    local script = files.holding(([[
      local ok, fault = pcall(function()
        for row in require("cuboid").rows(require("cuboid").sql(%q, "select 1")) do print(row.city) end
      end)
      print(fault)]]):format(url))
    return process.output(
      ("env TRINO_TOKEN= TRINO_PASSWORD= HOME=/nowhere %s %s"):format(variables, process.cuboid(script))
    )
  end

  before_each(function()
    ws = cuboid.open()
    ws:dimension("city", {})
    cube = ws:cube("sales", { dimensions = "city", measures = "amount" })
  end)

  after_each(function() return running and requests() end)
  teardown(files.remove_all)

  it("is named where it is down or silent", function()
    local listener = assert(socket.bind("127.0.0.1", 0))
    local address = "127.0.0.1:" .. select(2, listener:getsockname())
    refused("postgresql://ann@" .. address .. "/shop", { timeout = 0.05, retries = 0 }, "does not answer")
    refused("trino://" .. address, { timeout = 0.05 }, "no rows came for 0.05 s")
    listener:close()
    refused("postgresql://ann@" .. address .. "/shop", { retries = 1 }, "refused", "2 attempts")
    refused("trino://" .. address, { retries = 1 }, "2 attempts")
  end)

  it("is asked again for a page, so that each row comes once", function()
    local cut = "HTTP/1.1 200 OK\r\nContent-Length: 500\r\n\r\n{"
    local url = serve { reply(503), page(1), page(2, BERN), cut, reply(502), page(3), page(nil, CHUR) }
    assert.same({ 3, 0.3 }, { cube:load(cuboid.sql(url, "select * from orders")).read, cube:get("amount", {}) })
    local asked = requests()
    assert.matches("X%-Trino%-Catalog: shop.*select %* from orders$", asked[2])
    assert.matches("^GET /v1/statement/q1/2 ", asked[6])
  end)

  it("loads nothing where the result ends in anything but its last page", function()
    for words, last in pairs {
      ["Division by zero"] = page(nil, nil, { message = "Division by zero", errorName = "DIVISION_BY_ZERO" }),
      ["not a page of the result"] = reply(200, "<html>Sign in</html>"),
      ["is it a Trino coordinator"] = reply(200, "{}"),
      ["lost the query"] = reply(410),
      ["HTTP 503"] = reply(503),
      ["2 columns"] = page(nil, { { "Thun" } }),
    } do
      refused(serve { page(1), page(2, BERN), last }, { retries = 0 }, words)
    end
  end)

  it("has its query cancelled where the rows are late, bad or unwanted", function()
    refused(serve { page(1), page(2, BERN), false }, { timeout = 0.1 }, "no rows came")
    assert.matches("^DELETE /v1/statement/q1/2 ", table.remove(requests()))
    local many = {}
    for i = 1, 5000 do
      many[i] = { "Bern", "much" }
    end
    local source = cuboid.sql(serve { page(1, many) }, "select 1")
    refusals.of_data(ws, function() cube:load(source) end, '"much"')
    assert.matches("^DELETE ", table.remove(requests()))
    for row in cuboid.rows(cuboid.sql(serve { page(1, many) }, "select 1")) do
      if row.city == "Bern" then break end
    end
    assert.matches("^DELETE ", table.remove(requests()))
  end)

  it("cannot put control characters into a message", function()
    local message = refused(serve { page(nil, nil, { message = "a\27[2Jb\nc" }) }, {}, "a [2Jb c")
    assert.is_nil(message:find "%c")
  end)

  it("gets credentials only over TLS that is trusted, and cannot have them shown", function()
    local pem = files.path()
    process.output(
      "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=test "
        .. ("-addext subjectAltName=IP:127.0.0.1 -keyout %s -out %s"):format(pem, pem)
    )
    assert.matches("only over TLS", load_with("TRINO_PASSWORD=hunter2", serve { reply(401) }))
    assert.not_matches("Authorization", requests()[1])
    assert.matches("certificate", load_with("TRINO_PASSWORD=hunter2", serve({}, pem) .. "?ssl=true"))
    assert.same({}, requests())
    assert.matches(
      "^Bern",
      load_with("TRINO_PASSWORD=hunter2", serve({ page(1), page(nil, BERN) }, pem) .. "?cacert=" .. pem)
    )
    assert.matches("Authorization: Basic YW5uOmh1bnRlcjI=", requests()[2], 1, true)
    local told = load_with("TRINO_TOKEN=hunter2", serve({ reply(400, "bad token hunter2") }, pem) .. "?cacert=" .. pem)
    assert.matches("Authorization: Bearer hunter2", requests()[1], 1, true)
    assert.matches("HTTP 400", told)
    assert.not_matches("hunter2", told)
  end)
end)
