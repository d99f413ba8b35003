local shells = require "spec.fixtures.shell"

describe("the cuboid command", function()
  local folder

  local function write(name, text) folder:write(name, text) end

  local function shell(line) return folder:run(line) end

  local function run(source, rest)
    write("model.lua", source)
    return shell("cuboid run model.lua " .. (rest or ""))
  end

  before_each(function() folder = shells.folder() end)

  after_each(function() folder:remove() end)

  it("shows its version and its help", function()
    assert.same({ status = 0, out = "cuboid 0.1.0\n", err = "" }, shell "cuboid --version")
    local help = shell "cuboid --help"
    assert.equal(0, help.status)
    assert.matches("cuboid run SCRIPT", help.out)
  end)

  for line, problem in pairs {
    run = "missing argument 'script'\n\nUsage:",
    qeury = 'there is no command or file "qeury"; did you mean "query"',
    ["a.csv b.csv"] = "name one file",
    ["query a.csv --row x"] = "unknown option '%-%-row'\nDid you mean '%-%-rows'",
  } do
    it(("refuses the command line %q"):format(line), function()
      local result = shell("cuboid " .. line)
      assert.same({ 2, "" }, { result.status, result.out })
      assert.matches("^cuboid: " .. problem, result.err)
    end)
  end

  it("passes arguments in arg and ..., options too", function()
    local result = run("print(arg[-1], arg[0], #arg, arg[1], ...)", "'a b' '' --help")
    assert.same({ status = 0, out = "run\tmodel.lua\t3\ta b\ta b\t\t--help\n", err = "" }, result)
  end)

  it("prefers its built-in modules to files, and loads them only when asked", function()
    write("cuboid.lua", "error 'stray'")
    write("lpeg.lua", "error 'stray'")
    local result = run "print(package.loaded.cuboid, type(require('cuboid').open), require('lpeg').P'a':match'a')"
    assert.same({ status = 0, out = "nil\tfunction\t2\n", err = "" }, result)
  end)

  it("reports an error at its line, with no traceback", function()
    local result = run "print 'before'\nerror 'no luck'"
    assert.same({ status = 1, out = "before\n", err = "cuboid: model.lua:2: no luck\n" }, result)
  end)

  it("adds the traceback on request", function()
    write("model.lua", "error 'no luck'")
    assert.matches("no luck\nstack traceback:", shell("export CUBOID_TRACEBACK=1; cuboid run model.lua").err)
  end)

  it("blames a script that lives in a folder named cuboid", function()
    write("model.lua", "local ws = require('cuboid').open()\nws:cube('c', { dimensions = 'none', measures = 'm' })")
    local result = shell "mkdir cuboid; mv model.lua cuboid; cuboid run cuboid/model.lua"
    assert.matches("^cuboid: %./cuboid/model%.lua:2: ", result.err)
  end)

  it("reports errors that are not text", function()
    assert.equal("cuboid: the script raised a table value, not a message\n", run("error {}").err)
    assert.equal("cuboid: told\n", run("error(setmetatable({}, { __tostring = function() return 'told' end }))").err)
  end)

  it("reports a script that is missing or malformed", function()
    local missing, malformed = shell "cuboid run absent.lua", run "\nlocal = 1"
    assert.same({ 1, 1 }, { missing.status, malformed.status })
    assert.matches("^cuboid: cannot open absent%.lua", missing.err)
    assert.matches("^cuboid: model%.lua:2: ", malformed.err)
  end)

  it("keeps the status that a script exits with", function() assert.equal(7, run("os.exit(7, true)").status) end)

  for _, source in ipairs { "print 'x'", "io.write 'x'", "print 'x' os.exit(0, true)" } do
    it("fails when the output is lost: " .. source, function()
      local lost = { status = 1, out = "", err = "cuboid: cannot write to standard output\n" }
      assert.same(lost, run(source, ">/dev/full"))
      assert.same(lost, run(source, ">&-"))
    end)
  end

  it("fails when the reader of its pipe has gone", function()
    write("model.lua", "for line = 1, 200000 do print(line) end")
    assert.equal("1\nfailed\n", shell("{ cuboid run model.lua || echo failed >outcome; } | head -n 1; cat outcome").out)
  end)
end)
