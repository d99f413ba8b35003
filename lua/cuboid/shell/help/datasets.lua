return [==[
# datasets
grid:dataset()
  A grid's rows, less its totals, to compute on.
  > print(grid:dataset())
dataset:compute(name, formula, constants)
  Adds or replaces a column.
  > print(grid:dataset():compute("tax", "revenue * rate", { rate = 0.08 }))
dataset:filter(formula, constants)
  Keeps the rows where a formula holds.
  > print(grid:dataset():filter "revenue > 70000")
dataset:keep(columns)
  Keeps only some columns, perhaps under new names.
  > print(grid:dataset():keep { takings = "revenue" })
dataset:sort(order, most)
  Orders the rows by columns, and keeps the first.
  > print(grid:dataset():sort("-revenue", 2))
dataset:numbered(name)
  Adds each row's place, from 1.
  > print(grid:dataset():numbered "place")
dataset:rank(name, column, options)
  Adds each value's rank, largest first.
  > print(grid:dataset():rank("rank", "revenue", { by = "time.year" }))
dataset:group(fields, columns, constants)
  A row for each combination of some fields' members.
  > print(grid:dataset():group("time.year", { best = "max(revenue)" }))
dataset:join(other, kind)
  Adds another dataset's columns, from its row of the same members.
  > local data = grid:dataset()
  > print(data:join(data:group("time.year", { best = "max(revenue)" })))
dataset:named(field, names, options)
  Keeps the rows whose member has one of these keys or labels.
  > print(grid:dataset():named("store.region", "West"))
dataset:leaves(field)
  Drops a tree's parents, or the members that stand in at a level from above it.
  > print(grid:dataset():leaves "store.region")
dataset:parts(field, top)
  Leaves each member of a tree what its children do not account for, with its sign.
  > print(grid:dataset():parts "store.region")
dataset:outliers(column, options)
  Keeps the rows that the others of their series do not predict.
  > sales:scale("units", { time = "2024-05" }, 3)
  > local months = sales:query({ rows = "time.month", measures = "units" }):dataset():numbered "place"
  > print(months:outliers("units", { along = "place" }))
dataset:extrapolate(column, options)
  Continues each series, and returns the future rows.
  > local months = sales:query({ rows = "time.month", measures = "units", empty = true }):dataset()
  > print((months:extrapolate("units", { periods = months, history = 24, future = { 25, 26 } })))
dataset:value(column, row)
  One number, by default from the first row.
  > print(grid:dataset():value "revenue")
dataset:rows()
  A table for each row, with its headings and its values.
  > print(grid:dataset():rows()[1].values.revenue)
dataset:grid()
  A grid of its rows, to print, chart or export.
  > print(grid:dataset():grid():csv())
cuboid.p_value(distribution, statistic, freedom)
  The chance of a statistic at least this large, for "t" or "chi_square".
  > print(cuboid.p_value("t", 2.1, 18))
]==]
