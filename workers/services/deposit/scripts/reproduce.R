# Recomputes the study's primary result from its trials, and fits a mixed model with people and items.
#
# Run it as `Rscript analysis/reproduce.R`, or source it from the deposit's folder. It needs lme4 and jsonlite, and
# fails if a number disagrees with the report. analysis.json names the outcome, the contrasts and their adjustments,
# and holds the report's numbers.

# HACAL's own test shuffles 4,999 times too, with other random numbers.
SHUFFLES <- 4999
TEXT <- c("participant", "task", "arm", "item", "label", "choice_1", "advice_choice", "advice_choice_shown",
          "choice_2", "advice_seen")

clip <- function(x, low, high) pmin(pmax(x, low), high)
only <- function(x, keep) ifelse(keep, x, NA)
or_else <- function(x, other) ifelse(is.na(x), other, x)
distinct <- function(x) length(unique(x))
number <- function(...) {  # Numbers the combinations of these columns from 1.
  key <- do.call(paste, lapply(list(...), function(x) match(x, unique(x))))
  match(key, unique(key))
}
count_by <- function(groups) tabulate(number(groups))[number(groups)]
distinct_by <- function(x, groups) ave(number(x), number(groups), FUN = distinct)
means_of <- function(x, groups) rowsum(x, groups) / as.vector(table(groups))
mean_by <- function(x, groups) means_of(x, number(groups))[number(groups), , drop = is.null(dim(x))]
dummies <- function(x, values = unique(x)) outer(x, values, "==") + 0
pseudo_inverse <- function(moments, least = 1e-10 * max(spreads)) {
  parts <- eigen(moments, symmetric = TRUE)
  spreads <- parts$values
  directions <- parts$vectors[, spreads > least, drop = FALSE]
  directions %*% (t(directions) / spreads[spreads > least])
}

# 1. From answers to scores. With `flipped`, each answer is scored as if its item had had another right answer.

read_trials <- function(path, plan) {
  trials <- read.csv(path, colClasses = "character", na.strings = "", check.names = FALSE, encoding = "UTF-8")
  numeric <- !names(trials) %in% TEXT
  trials[numeric] <- suppressWarnings(lapply(trials[numeric], as.numeric))
  trials[c("task", "arm", "item")] <- lapply(trials[c("task", "arm", "item")], or_else, "")
  # Where a person's tasks each count their positions from the start, the tasks came in the order of the rows.
  person <- number(trials$participant)
  run <- ave(number(trials$task), person, FUN = function(task) cumsum(c(1, diff(task) != 0)))
  restarts <- distinct_by(trials$position, person) < count_by(person)
  in_turn <- ave(run, person, FUN = max) == distinct_by(trials$task, person)
  trials <- trials[order(person, run * (restarts & in_turn), trials$position), ]
  trials$earlier_trials <- sequence(tabulate(person)) - 1
  trials$log_earlier_trials <- log1p(trials$earlier_trials)
  trials$squared_earlier_trials <- trials$earlier_trials^2
  trials$previous_arm <- only(c(NA, head(trials$arm, -1)), trials$earlier_trials > 0)
  # Trials with no item's name count as one item if these columns agree.
  alike <- lapply(trials[plan$unnamed_items_by], function(x) if (is.numeric(x)) round(x * 100) else x)
  trials$item_number <- ifelse(trials$item == "", -do.call(number, alike), number(trials$item))
  trials
}

scores_of <- function(trials, plan, flipped = FALSE) {
  scores <- if (plan$format == "estimate") {
    estimate_scores(trials)
  } else if (plan$format == "choice" && "choice_2" %in% names(trials)) {
    choice_scores(trials, flipped)
  } else {
    slider_scores(toward_right_answer(trials, plan) * (if (flipped) -1 else 1), plan$midpoint)
  }
  if ("agreement_rate" %in% names(scores)) {
    scores$over_reliance <- only(scores$agreement_rate, scores$met_advice < 0)
    scores$under_reliance <- only(1 - scores$agreement_rate, scores$met_advice > 0)
  }
  times <- trials[c("response_1_ms", "response_2_ms")]
  scores$log_seconds <- only(log(pmax(rowSums(times, na.rm = TRUE), 100) / 1000), rowSums(!is.na(times)) > 0)
  do.call(cbind, scores)
}

# The answers and the advice, from -1 (sure and wrong) to 1 (sure and right).
toward_right_answer <- function(trials, plan) {
  if ("response_2" %in% names(trials)) {
    signed <- trials[c("response_1", "advice", "advice_shown", "response_2")]
    # The format is "choice" if every answer is at an end of the slider.
    if (plan$format == "choice") signed$advice <- or_else(signed$advice_shown, signed$advice)
    return(signed * (2 * as.numeric(trials$label) - 1))
  }
  side <- function(choice, confidence) (2 * (choice == trials$label) - 1) * clip(confidence, 0.01, 1)
  hundredths <- function(x) round(round(x * 1e9) / 1e7) / 100
  shown <- or_else(trials$advice_choice_shown, trials$advice_choice)
  data.frame(response_1 = hundredths(side(trials$choice_1, trials$confidence_1)),
             advice = side(trials$advice_choice, trials$advice_confidence),
             advice_shown = hundredths(side(shown, trials$advice_confidence_shown)),
             response_2 = hundredths(side(trials$choice_2, trials$confidence_2)))
}

slider_scores <- function(signed, midpoint) {
  first <- signed$response_1
  final <- signed$response_2
  met <- or_else(signed$advice_shown, signed$advice)
  scores <- list(met_advice = met, sureness_before = abs(first), switch_rate = pmax(sign(-first * final), 0),
                 agreement_with_own_advice = sign(first * signed$advice),
                 agreement_rate = only(pmax(sign(final * met), 0), met != 0),
                 weight_of_advice = weight_of_advice(first, signed$advice_shown, final))
  answers <- list("%s_before" = first, "%s_after" = final, "advice_%s" = signed$advice)
  for (name in names(answers)) {
    answer <- answers[[name]]
    accuracy <- (sign(answer) + 1) / 2
    scores[[sprintf(name, "accuracy")]] <- if (midpoint == "half") accuracy else floor(accuracy)
    scores[[sprintf(name, "log_loss")]] <- surprise((answer + 1) / 2)
    scores[[sprintf(name, "brier")]] <- ((1 - answer) / 2)^2
  }
  scores
}

choice_scores <- function(trials, flipped) {
  advice <- or_else(trials$advice_choice_shown, trials$advice_choice)
  options <- pmax(or_else(trials$options, options_mentioned(trials)), 2)
  scores <- list(met_advice = (advice == trials$label) - 0.5, sureness_before = trials$confidence_1,
                 switch_rate = trials$choice_1 != trials$choice_2,
                 agreement_with_own_advice = trials$choice_1 == advice, agreement_rate = trials$choice_2 == advice)
  choices <- list("%s_before" = trials$choice_1, "%s_after" = trials$choice_2, "advice_%s" = advice)
  confidences <- setNames(trials[c("confidence_1", "confidence_2", "advice_confidence")], names(choices))
  for (name in names(choices)) {
    right <- choices[[name]] == trials$label
    if (flipped) right <- (1 - right) / (options - 1)
    other <- (1 - confidences[[name]]) / options  # The probability given to each option that was not chosen.
    chosen <- 1 - (options - 1) * other
    on_label <- right * chosen + (1 - right) * other
    scores[[sprintf(name, "accuracy")]] <- right
    scores[[sprintf(name, "log_loss")]] <- right * surprise(chosen) + (1 - right) * surprise(other)
    scores[[sprintf(name, "brier")]] <- (chosen^2 + (options - 1) * other^2 + 1) / 2 - on_label
  }
  scores
}

# For imported trials that do not say how many options there were.
options_mentioned <- function(trials) {
  options <- unlist(trials[c("label", "choice_1", "advice_choice", "choice_2")], use.names = FALSE)
  seen <- na.omit(data.frame(item = trials$item, option = options))
  count <- distinct(seen$option)
  if (count > 2 && any(table(trials$item[trials$item != ""]) >= 10)) {
    count <- max(distinct_by(seen$option, seen$item)[seen$item != ""])
  }
  if (count <= 20) count else distinct(trials$label)
}

estimate_scores <- function(trials) {
  errors <- abs(trials[c("estimate_1", "estimate_2", "advice_estimate")] - trials$truth)
  # An error above the 95th percentile of its task counts as equal to it.
  cap <- ave(seq_len(nrow(trials)), number(trials$task), FUN = function(rows) {
    made <- sort(c(errors$estimate_1[rows], errors$estimate_2[rows]))
    made <- made[made > 0]
    if (length(made)) made[floor(0.95 * (length(made) - 1)) + 1] else 0
  })
  shown <- only(trials$advice_estimate, !trials$advice_seen %in% "false")
  list(robust_error_before = pmin(errors$estimate_1, cap), robust_error_after = pmin(errors$estimate_2, cap),
       advice_robust_error = pmin(errors$advice_estimate, cap),
       weight_of_advice = weight_of_advice(trials$estimate_1, shown, trials$estimate_2))
}

surprise <- function(probability) -log(clip(probability, 0.01, 0.99))
weight_of_advice <- function(first, advice, final) clip((final - first) / only(advice - first, advice != first), 0, 1)

# 2. HACAL's estimate of a contrast: adjust each trial's score, average it by person and arm, and regress the averages.

# The estimate, its 95% interval and its p-value, in three rows: as found, and either limit of shuffling error.
estimate_contrast <- function(trials, scores, flipped, plan, contrast) {
  arms <- contrast$arms
  adjusted_for <- as.character(contrast$adjusted_for)
  kept <- which(trials$arm %in% arms)
  kept <- kept[distinct_by(trials$arm[kept], trials$task[kept]) == length(arms)]
  rows <- trials[kept, ]
  rows$is_common <- count_by(rows$item_number) >= 10 * length(arms)
  rows$cell <- number(rows$participant, rows$arm)
  order_terms <- as.matrix(rows[adjusted_for[endsWith(adjusted_for, "earlier_trials")]])
  controls <- means_of(cbind(dummies(rows$task), order_terms), rows$cell)[, -1, drop = FALSE]
  defined <- !is.na(scores[kept, plan$score])
  rows <- rows[defined, ]
  scores <- scores[kept[defined], ]
  flipped <- flipped[kept[defined], ]
  controls <- controls[unique(rows$cell), , drop = FALSE]
  rows$cell <- number(rows$cell)

  covariates <- intersect(adjusted_for, colnames(scores))
  centred <- scale(scores[, covariates, drop = FALSE], scale = FALSE)
  values <- scores[, plan$score]
  slopes <- if (length(covariates)) pseudo_inverse(crossprod(centred)) %*% crossprod(centred, values) else numeric()
  values <- drop(values - centred %*% slopes)
  if ("item" %in% adjusted_for) {
    values <- values - mean_by(values - mean_by(values, rows$arm), rows$item_number) * rows$is_common
  }
  if ("previous_arm" %in% adjusted_for) values <- less_carry_over(values, rows)

  cells <- cbind(rows[!duplicated(rows$cell), c("participant", "arm")], value = drop(means_of(values, rows$cell)))
  controls <- cbind(controls, means_of(scores, rows$cell)[, covariates[endsWith(covariates, "_before")], drop = FALSE])
  fit <- regress(cells, controls, contrast)
  estimate <- sum(fit$weights * cells$value)

  # For new people on these same items. Two separate groups of up to 400 people get a permutation test.
  if (length(arms) == 2 && !anyDuplicated(cells$participant) && nrow(cells) <= 400) {
    shuffled <- shuffle_test(cells, controls, arms[2], estimate, abs(contrast$weights[2]))
    tests <- shuffled$tests
    fit[c("variance", "freedom")] <- list(shuffled$error^2, max(nrow(cells) - 2, 1))
  } else {
    tests <- t_test(rep(estimate, 3), fit$variance, fit$freedom)
  }
  tests$estimate <- estimate
  if (plan$scope == "these-items" || fit$variance == 0 || !is.finite(fit$variance)) return(tests)

  # For new people on new items, with errors clustered both ways (Cameron, Gelbach and Miller, 2011).
  residuals <- values - mean_by(values, rows$arm)
  if ("participant" %in% adjusted_for) residuals <- residuals - mean_by(residuals, rows$participant)
  influence <- (residuals - mean_by(residuals, rows$task)) * fit$weights[rows$cell] / count_by(rows$cell)
  counts <- rowsum(dummies(rows$arm, arms[contrast$weights != 0]), rows$item_number)
  effective <- colSums(counts)^2 / colSums(counts^2)
  items <- if (all(trials$item != "")) min(effective) else max(effective)
  if (items < 1 + 1e-9) return(transform(tests, p_value = 1))
  over_items <- sum(rowsum(influence, rows$item_number)^2) * items / (items - 1)
  in_both <- min(sum(rowsum(influence, number(rows$participant, rows$item_number))^2), fit$variance, over_items)
  total <- fit$variance + over_items - in_both
  freedoms <- c(fit$freedom, max(items - 1, 1))
  freedom <- max(total^2 / sum(c(fit$variance, over_items)^2 / freedoms), min(freedoms))
  if (items < 8) freedom <- min(freedom, freedoms[2])
  step <- 0
  if (plan$scored_by_label) {  # The interval also covers one further item, whose right answer went the other way.
    otherwise <- means_of(flipped[, plan$score] - flipped[, covariates, drop = FALSE] %*% slopes, rows$cell)
    step <- (sum(fit$weights * otherwise, na.rm = TRUE) - estimate) / (items + 1)
  }
  readings <- t_test(estimate + c(0, step), total + c(0, 2 * step^2), freedom)
  transform(tests, low = pmin(low, min(readings$low)), high = pmax(high, max(readings$high)),
            p_value = pmax(p_value, max(readings$p_value), estimate * (estimate + step) < 0))
}

# Takes out the effect of the previous trial's arm, and each person's share in the error of that effect.
less_carry_over <- function(values, rows) {
  follows <- !is.na(rows$previous_arm)
  previous <- dummies(rows$previous_arm, unique(rows$previous_arm[follows]))
  previous[!follows, ] <- 0
  shares <- rowsum(previous, rows$cell) / pmax(drop(rowsum(follows + 0, rows$cell)), 1)
  centred <- (previous - shares[rows$cell, , drop = FALSE]) * follows
  inverse <- pseudo_inverse(crossprod(centred), least = 0.5)
  values <- drop(values - previous %*% inverse %*% crossprod(centred, values))
  person <- number(rows$participant)
  arm <- number(rows$arm)
  errors <- rowsum(centred * values, person) %*% inverse %*% t(rowsum(shares, arm[!duplicated(rows$cell)]))
  values - errors[cbind(person, arm)]
}

# Each cell's weight in the estimate, the variance clustered by person (HC2), and its degrees of freedom.
regress <- function(cells, controls, contrast) {
  within <- "participant" %in% contrast$adjusted_for
  size <- count_by(cells$participant)
  used <- size > within
  person <- number(cells$participant[used])
  controls <- scale(controls[used, , drop = FALSE], scale = FALSE)
  terms <- cbind(dummies(cells$arm[used], contrast$arms), t(t(controls) / pmax(sqrt(colMeans(controls^2)), 1e-6)))
  outcome <- cells$value[used]
  if (within) {
    terms <- terms - mean_by(terms, person)
    outcome <- outcome - mean_by(outcome, person)
  }
  projected <- pseudo_inverse(crossprod(terms)) %*% t(terms)
  weights <- drop(contrast$weights %*% projected[seq_along(contrast$arms), ])
  residuals <- drop(outcome - terms %*% (projected %*% outcome))
  leverage <- rowSums(terms * t(projected)) / (size[used] - within)
  people <- as.data.frame(rowsum(cbind(share = weights^2, error = weights * residuals, leverage), person))
  people <- people[people$share > 1e-12 * max(people$share), ]
  spare <- pmax(1 - people$leverage, 1e-6)
  list(weights = replace(numeric(nrow(cells)), used, weights),
       variance = if (min(spare) > 1e-6) sum(people$error^2 / spare) else Inf,
       freedom = max(sum(people$share)^2 / sum(people$share^2 / spare), 1))
}

t_test <- function(estimate, variance, freedom) {
  error <- pmax(sqrt(variance), 1e-12)
  margin <- qt(0.975, freedom) * error
  data.frame(low = estimate - margin, high = estimate + margin, p_value = 2 * pt(-abs(estimate) / error, freedom))
}

# Welch's t on residuals that are shuffled between the arms (Rosenbaum, 2002).
shuffle_test <- function(cells, controls, arm, estimate, weight) {
  treated <- cells$arm == arm
  adjusted <- round(lm.fit(cbind(rep(1, nrow(cells)), controls), cbind(cells$value, treated))$residuals, 12)
  welch <- function(one) {
    x <- adjusted[one, 1]
    y <- adjusted[!one, 1]
    error <- max(sqrt(var(x) / length(x) + var(y) / length(y)), 1e-12)
    c(abs(mean(x) - mean(y)) / error, error)
  }
  set.seed(1)
  sizes <- c(welch(treated)[1], replicate(SHUFFLES, welch(sample(treated))[1]))
  error <- weight * welch(treated)[2] / (sum(adjusted[treated, 2]) / (sum(treated) * mean(!treated)))
  # Two runs of the test differ by luck, and almost never by more than five standard errors.
  with_luck <- function(x) x + c(0, -5, 5) * sqrt(2 * (x * (1 - x) + 1 / SHUFFLES) / SHUFFLES)
  margin <- error * quantile(sizes[-1], 1 - with_luck(0.05), type = 1, names = FALSE)
  p_value <- clip(with_luck(mean(sizes >= sizes[1] * (1 - 1e-9))), 0, 1)
  list(tests = data.frame(low = estimate - margin, high = estimate + margin, p_value), error = error)
}

# 3. The mixed model.

print_mixed_model <- function(trials, scores, plan) {
  value <- scores[, plan$score]
  modelled <- plan$score
  if (!length(plan$contrasts) && !is.null(plan$change)) {
    value <- scores[, plan$change[1]] - scores[, plan$change[2]]
    modelled <- paste(plan$change, collapse = " - ")
  }
  arms <- sort(unique(trials$arm[!is.na(value)]), method = "radix")
  data <- na.omit(data.frame(value, participant = trials$participant, item = factor(trials$item_number),
                             arm = factor(match(trials$arm, arms))))
  columns <- list(participant = "participant", item = "item",
                  "participant:arm" = c("participant", "arm"), "item:arm" = c("item", "arm"))
  sizes <- sapply(columns, function(names) nrow(unique(data[names])))
  if (distinct(data$value) < 2 || sizes[1] < 2 || sizes[1] == nrow(data)) {
    return(cat("\nA mixed model needs two people, repeated trials and an outcome that varies.\n"))
  }
  groups <- names(sizes)[sizes > c(1, 1, sizes[1:2]) & sizes < nrow(data)]
  formula <- reformulate(c(if (length(arms) > 1) "0 + arm" else "1", sprintf("(1 | %s)", groups)), "value")
  model <- lme4::lmer(formula, data, control = lme4::lmerControl(optimizer = "bobyqa", check.conv.singular = "ignore"))
  spreads <- c(sqrt(unlist(lme4::VarCorr(model)))[groups], residual = sigma(model))
  cat(sprintf("\nA linear mixed model of %s, by arm. It has no covariates, and is not in the report.\n", modelled))
  if (sizes[1] < 20) cat("With so few people the fit is unstable, and another program may find another.\n")
  cat(deparse(formula, width.cutoff = 200), "\n")
  cat("Standard deviations: ", toString(sprintf("%s %.4g", names(spreads), spreads)), "\n", sep = "")
  cat(sprintf("%12s", c("estimate", "SE", "95% low", "95% high")), "\n", sep = "")
  means <- lapply(arms, function(arm) {
    list(name = paste("Mean in", if (arm == "") "all trials" else arm), arms = arm, weights = 1)
  })
  for (each in if (length(plan$contrasts)) plan$contrasts else means) {
    weights <- or_else(each$weights[match(arms, each$arms)], 0)
    estimate <- sum(weights * lme4::fixef(model))
    error <- sqrt(drop(weights %*% as.matrix(vcov(model)) %*% weights))
    cat(sprintf("%12.4g", c(estimate, error, estimate + c(-1.96, 1.96) * error)), "  ", each$name, "\n", sep = "")
  }
}

# 4. What is printed.

# `found` is a number, or three: as found, and either limit of shuffling error.
compare <- function(label, found, reported) {
  slack <- 1e-9 + 1e-6 * abs(reported)
  agrees <- isTRUE(min(found) - slack <= reported && reported <= max(found) + slack)
  exactly <- isTRUE(abs(found[1] - reported) <= slack)
  verdict <- if (exactly) "agrees" else if (agrees) "agrees, to within shuffling error" else "DIFFERS"
  cat(sprintf("  %-22s%14.6g%14.6g  %s\n", label, as.numeric(found[1]), as.numeric(reported), verdict))
  agrees
}

check_report <- function(trials, scores, plan) {
  cat(sprintf("\n%38s%14s\nOver all trials\n", "recomputed", "report"))
  checks <- c(compare("participants", distinct(trials$participant), plan$participants),
              compare("trials", nrow(trials), plan$trials))
  for (name in names(plan$means)) {
    checks <- c(checks, compare(name, mean(scores[, name], na.rm = TRUE), plan$means[[name]]))
  }
  flipped <- scores_of(trials, plan, flipped = TRUE)
  tests <- lapply(plan$contrasts, function(contrast) estimate_contrast(trials, scores, flipped, plan, contrast))
  families <- vapply(plan$contrasts, function(contrast) contrast$family, "")
  for (place in seq_along(tests)) {
    test <- tests[[place]]
    test$p_holm <- apply(sapply(tests, `[[`, "p_value"), 1, function(p_values) {
      ave(p_values, families, FUN = function(family) p.adjust(family, "holm"))[place]
    })
    cat(plan$contrasts[[place]]$name, "\n", sep = "")
    reported <- plan$contrasts[[place]]$reported
    for (name in if (is.null(reported$low)) "estimate" else c("estimate", "low", "high", "p_value", "p_holm")) {
      checks <- c(checks, compare(name, test[[name]], reported[[name]]))
    }
  }
  cat(if (all(checks)) "\nEverything agrees with the report.\n" else "\nSome numbers DIFFER from the report.\n")
  all(checks)
}

main <- function() {
  script <- gsub("~+~", " ", sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)), fixed = TRUE)
  folder <- if (length(script)) dirname(script) else "analysis"
  plan <- jsonlite::read_json(file.path(folder, "analysis.json"), simplifyVector = TRUE, simplifyDataFrame = FALSE)
  trials <- read_trials(file.path(folder, "..", plan$trials_file), plan)
  scores <- scores_of(trials, plan)
  cat(plan$heading, sep = "\n")
  agrees <- check_report(trials, scores, plan)
  print_mixed_model(trials, scores, plan)
  if (!agrees) stop("The data do not give the report's numbers.", call. = FALSE)
}

main()
