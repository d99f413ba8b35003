-- Whatever happens to a writer or a file, no acknowledged commit is lost and no answer is wrong.
-- KILLS=500 and FLIPS=5000 make a long run; FAULT_STRIDE=1 tries every write and sync under sanitizers too.
local cuboid = require "cuboid"
local dice_from = require("spec.random.dice").new
local files = require "spec.fixtures.files"
local inspect = require "cuboid.shell.inspect"
local ledger = require "spec.faults.ledger"
local stride = require "spec.faults.stride"

local CUBOID, WRITER = arg[-2], "spec/faults/writer.lua"
local FAULTY = CUBOID:gsub("cuboid$", "faults/cuboid")
local KILLS, FLIPS = tonumber(os.getenv "KILLS" or 15), tonumber(os.getenv "FLIPS" or 150)

local function run(command)
  local pipe = assert(io.popen(command .. " 2>&1"))
  local output = pipe:read "a"
  pipe:close()
  assert(not output:find "WRONG" and not output:find "Sanitizer", output)
  return output
end

local function writer(program, path, steps) return ("%s run %s %s %d"):format(program, WRITER, path, steps) end

local function started(steps)
  local path = files.workspace()
  local ws <close> = cuboid.open(path, { block_rows = 2 })
  ledger.define(ws)
  for n = 1, steps do
    ledger.step(ws, n)
  end
  return path
end

local function copy_of(bytes)
  local path = files.workspace()
  return files.holding(bytes, nil, path)
end

local function steps_in(path)
  local ws <close> = cuboid.open(path)
  local steps, verdict, is_sound = ledger.verify(ws), inspect.check(path)
  assert(is_sound, verdict)
  return steps
end

local function acknowledged(output, before) return tonumber(output:match ".*acknowledged (%d+)\n" or before) end

describe("a workspace file", function()
  after_each(files.remove_all)

  it("keeps every acknowledged commit of a writer that is killed at random", function()
    local dice, path, steps, advances = dice_from(1), nil, 0, 0
    for kill = 1, KILLS do
      if kill % 25 == 1 then
        path, steps = started(1), 1
      end
      -- The clock starts at the first acknowledgement, so that a slow start cannot use up the time.
      local fifo = files.path()
      local output = run(
        ("%s > %s & until [ -s %s ]; do sleep 0.002; done; sleep %.3f; kill -9 $!; wait; cat %s"):format(
          writer(CUBOID, path, 1000),
          fifo,
          fifo,
          dice:between(0, 40) / 1000,
          fifo
        )
      )
      local promised, found = acknowledged(output, steps), steps_in(path)
      assert(found == promised or found == promised + 1, ("%d were acknowledged, and %d kept"):format(promised, found))
      steps, advances = found, advances + (found > steps and 1 or 0)
    end
    assert.equal(KILLS, advances)
  end)

  for fault, said in pairs { error = "stays at its last commit", full = "the disk is full", power = "" } do
    it(("keeps its last commit, whichever write or sync meets the fault %q"):format(fault), function()
      local bytes, failures = files.read(started(2)), 0
      local function attempt(how, at, path)
        return run(("CUBOID_FAULT='%s %d' %s"):format(how, at, writer(FAULTY, path, 2)))
      end
      local operations = tonumber(attempt("count", 0, copy_of(bytes)):match "operations (%d+)")
      assert.is_true(operations > 20)
      for at = 1, operations, stride(11) do
        local path = copy_of(bytes)
        local output = attempt(fault, at, path)
        local promised, found = acknowledged(output, 2), steps_in(path)
        local is_right = found == promised or fault == "power" and found == promised + 1
        assert(is_right, ("at %d, %d were acknowledged, and %d kept: %s"):format(at, promised, found, output))
        assert(fault ~= "error" or found == 4, output)
        assert(not output:find "failed" or output:find(said, 1, true) and output:find(path, 1, true), output)
        failures = failures + ((output:find "failed" or promised < 4) and 1 or 0)
        files.remove_all()
      end
      assert.is_true(failures > 1)
    end)
  end

  it("never shows a reader half a commit", function()
    local path, seen, states = started(1), 1, 0
    local pipe <close> = assert(io.popen(writer(CUBOID, path, 30)))
    local ws <close> = cuboid.open(path, { readonly = true })
    local deadline = cuboid.clock() + 120
    while seen < 31 and cuboid.clock() < deadline do
      local frozen <close> = ws:snapshot()
      local steps = ledger.verify(frozen)
      assert.is_true(steps >= seen and ledger.steps(ws) >= steps)
      seen, states = steps, states + (steps > seen and 1 or 0)
    end
    assert.equal(31, ledger.verify(ws))
    assert.is_truthy(pipe:read("a"):find "acknowledged 31")
  end)

  local function right_or_refused(bytes)
    local path = copy_of(bytes)
    local read, result = pcall(function()
      local ws <close> = cuboid.open(path)
      return ledger.verify(ws)
    end)
    assert(read and result == 6 or not read and result:find(path, 1, true) and not result:find "WRONG", result)
    assert(bytes == files.read(path), "the file was changed")
    local checked, _, is_sound = pcall(inspect.check, path)
    assert(read or not (checked and is_sound), "the check passed a file that cannot be read")
    files.remove_all()
    return read
  end

  it("answers rightly or names itself, and stays as it is, when a byte is flipped", function()
    local dice, bytes, refusals = dice_from(2), files.read(started(6)), 0
    for flip = 1, FLIPS do
      local at = flip % 10 == 0 and dice:between(1, 120) or dice:between(1, #bytes)
      local flipped = string.char(bytes:byte(at) ~ 1 << dice:between(0, 7))
      refusals = refusals + (right_or_refused(bytes:sub(1, at - 1) .. flipped .. bytes:sub(at + 1)) and 0 or 1)
    end
    assert.is_true(refusals > FLIPS // 10)
  end)

  it("does so too when it is cut short", function()
    local bytes = files.read(started(6))
    for _, length in ipairs { 1, 99, 100, 4096, 5000, 8192, 12288, #bytes - 4096, #bytes - 1 } do
      assert.is_false(right_or_refused(bytes:sub(1, length)), length)
    end
  end)

  it("refuses a newer format, and another program's database", function()
    local bytes = files.read(started(1))
    for at, said in pairs { [64] = "newer release", [72] = "not a Cuboid workspace" } do
      local changed = bytes:sub(1, at - 1) .. "\2" .. bytes:sub(at + 1)
      local path = copy_of(changed)
      assert.error_matches(function() cuboid.open(path) end, said)
      assert.equal(changed, files.read(path))
    end
  end)

  it("opens in a read-only folder, and refuses to be written there", function()
    local folder, path = files.path() .. ".folder", started(3)
    local script = [[local ws = require("cuboid").open(arg[1])
      print(ws.cubes.counter:get("steps", {}), pcall(ws.dimension, ws, "new", {}))]]
    finally(function() run(("chmod 755 %s; rm -r %s"):format(folder, folder)) end)
    -- Permissions do not bind root.
    local user = run "id -u" == "0\n" and "setpriv --reuid=65534 --regid=65534 --clear-groups" or ""
    run(("mkdir F && cp %s F/w.cuboid && cp %s F/cuboid"):gsub("F", folder):format(path, CUBOID))
    files.holding(script, nil, folder .. "/read.lua")
    local output = run(("cd %s && chmod -R a+rX,a-w . && %s ./cuboid run read.lua w.cuboid"):format(folder, user))
    assert.matches("^3\tfalse\t.*read%-only", output)
  end)
end)
