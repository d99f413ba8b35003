-- Files that the host is using too.
local hosts = require "spec.fixtures.hosts"

local MODEL = [[
ws:dimension("city", {})
local source = cuboid.sql("sqlite:shop.db", "select * from orders", { timeout = 0.2, retries = 0 })
ws:cube("sales", { dimensions = "city", measures = "amount" }):attach(source, { covers = {} })
]]

local START = [[
.output /dev/null
pragma synchronous = 0;
pragma journal_mode = %s;
.output stdout
create table orders(city, amount, note);
insert into orders values ('Bern', 1, null);
create virtual table temp.sales using cuboid(model = 'model.lua', rows = '', connect = 'sqlite:shop.db');
]]

local RIVAL = [[.system sqlite3 shop.db "begin immediate; select 'written'" 2> /dev/null || echo locked]] .. "\n"
local DESCRIPTORS = ".system ls -l /proc/$PPID/fd | grep -c shop.db\n"

describe("a SQLite source that its host has open", function()
  local function session(mode, statements)
    local folder <close> = hosts.folder()
    folder:write("model.lua", MODEL)
    folder:write("session.sql", START:format(mode) .. statements)
    local command = "cd %s && " .. hosts.ENVIRONMENT .. "sqlite3 -init /dev/null -batch -cmd %s shop.db < session.sql"
    return (hosts.try(command, folder.path, (".load '%s'"):format(hosts.built "libcuboid")))
  end

  for _, mode in ipairs { "delete", "wal" } do
    it("leaves the host its locks, and sees only what it has committed: " .. mode, function()
      local writing = "begin immediate; insert into orders values ('Chur', 2, null);\nselect * from sales;\n"
      assert.equal(
        "1\nlocked\n3\nwritten\n",
        session(mode, writing .. RIVAL .. "commit; select * from sales;\n" .. RIVAL)
      )
    end)
  end

  it(
    "waits for a host that is writing the file",
    function() assert.matches("database is locked", session("delete", "begin exclusive;\nselect * from sales;\n")) end
  )

  it("reads a log with a long index, and keeps no more descriptors each time", function()
    local long = [[
      pragma wal_autocheckpoint = 0;
      with recursive n(i) as (select 1 union all select i + 1 from n where i < 5000)
        insert into orders select 'Chur', 1, zeroblob(3000) from n;
    ]]
    local round = "select * from sales;\n" .. DESCRIPTORS
    assert.matches("^0\n5001\n(%d+)\n5001\n%1\n$", session("wal", long .. "\n" .. round .. round))
  end)
end)

describe("a workspace file", function()
  it("keeps a snapshot whole when its host copies the folder, and another process then writes", function()
    local folder <close> = hosts.folder()
    local path = folder.path .. "/sales.cuboid"
    local writer = folder:write(
      "write.lua",
      [[
      local ws <close> = require("cuboid").open(arg[1])
      ws:dimension("day", {})
      local sales, rows = ws:cube("sales", { dimensions = "day", measures = "units" }), {}
      for day = 1, 5000 do rows[day] = { day = day, units = day * arg[2] } end
      sales:load(rows, { mode = "replace", where = {} })]]
    )
    hosts.run("%s run %s %s 1", hosts.built "cuboid", writer, path)
    local ws <close> = require("cuboid").open(path)
    local snapshot = ws:snapshot()
    for _, suffix in ipairs { "", "-wal", "-shm" } do
      assert(io.open(path .. suffix)):close()
    end
    hosts.run("%s run %s %s 2", hosts.built "cuboid", writer, path)
    assert.equal(12502500, snapshot.cubes.sales:get "units")
    assert.equal(25005000, ws.cubes.sales:get "units")
  end)
end)
