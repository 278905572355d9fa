# The R peers of the scale suite. Both read the file again in each pass, as their manuals show, but
# with fread on all cores in place of read.table.

# Of sizes from 1 to 48 MB, this was as fast as any and takes the least memory.
chunk_bytes <- 1e6

# chunks returns the function that both packages take: it gives the next rows, or NULL, or starts again.
chunks <- function(task) {
  path <- file.path(task$dir, "data.csv")
  file <- file(path, "rb")
  columns <- strsplit(readLines(file, 1), ",")[[1]]
  cuts <- seek(file)
  # shglm fails if any chunk has more rows than the first.
  while ((at <- tail(cuts, 1) + chunk_bytes * if (length(cuts) == 1) 1.05 else 1) < file.size(path)) {
    seek(file, at)
    cuts <- c(cuts, at + match(as.raw(10), readBin(file, "raw", 1e4)))
  }
  cuts <- unique(c(cuts, file.size(path)))
  done <- 0
  function(reset = FALSE) {
    done <<- if (reset) 0 else done + 1
    if (reset || done >= length(cuts)) return(NULL)
    seek(file, cuts[done])
    text <- readChar(file, cuts[done + 1] - cuts[done], useBytes = TRUE)
    data.table::fread(text = text, sep = ",", header = FALSE, col.names = columns, colClasses = "double",
                      nThread = cores, data.table = FALSE)
  }
}

model_formula <- function(task) reformulate(sprintf("x%d", seq_len(task$numeric)), "y")

bigglm <- function(task) {
  peer(function(tol) {
    biglm::bigglm(model_formula(task), chunks(task), task_family(task), tolerance = tol, maxit = 25)
  }, collect = FALSE)
}

shglm <- function(task) {
  peer(function(tol) {
    speedglm::shglm(model_formula(task), chunks(task), task_family(task), sparse = FALSE, all.levels = TRUE,
                    set.default = list(acc = tol, eigendec = FALSE))
  }, collect = FALSE)
}
