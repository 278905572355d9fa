# The peer of the sampling suite. Both sides have a flat prior.

# suite_sampling.go has the same numbers.
chains <- 2
warmup <- 500
draws <- 10000

mcmc_probit <- function(task) {
  loadNamespace("MCMCpack")
  frame <- read_frame(task)
  chain <- function(seed) MCMCpack::MCMCprobit(y ~ ., frame, burnin = warmup, mcmc = draws, seed = seed)
  peer(function(tol) on_all_cores(seq_len(chains), function(seeds) lapply(seeds, chain)), answer = unlist)
}
