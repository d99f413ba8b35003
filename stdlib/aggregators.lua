---Aggregators that every workspace knows by name. Each is what a user would pass to `ws:aggregator`.

---@type table<string, string>
return {
  geometric_mean = "if min(x) > 0 then exp(avg(log(x))) elseif min(x) == 0 then 0",
  harmonic_mean = "if min(x) > 0 then count(x) / sum(1 / x) elseif min(x) == 0 then 0",
  compound_return = "if min(x) > -1 then exp(sum(log(1 + x))) - 1 elseif min(x) == -1 then -1",
}
