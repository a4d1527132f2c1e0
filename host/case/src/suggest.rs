//! Guesses at what a misspelt word was meant to be.

/// Longer words are nobody's typo, and comparing them takes quadratic time.
const LONGEST_WORD: usize = 64;
/// The Jaro-Winkler similarity from which two words share a stem, as `bodies` and `body` do.
const SAME_STEM: f64 = 0.82;

/// The choice that `word` most likely stands for, if any is near enough. Letter case is ignored.
pub fn closest<'a>(word: &str, choices: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if word.len() > LONGEST_WORD {
        return None;
    }
    let word = word.to_lowercase();
    let choices: Vec<&str> = choices.into_iter().collect();
    let is_part = |choice: &&str| choice.split('_').any(|part| part.eq_ignore_ascii_case(&word));
    let shares_stem =
        |choice: &&str| choice.len() > 2 && strsim::jaro_winkler(&word, &choice.to_lowercase()) >= SAME_STEM;
    mistyped(&word, choices.iter().copied())
        .or_else(|| choices.iter().copied().find(is_part))
        .or_else(|| choices.iter().copied().find(shares_stem))
}

/// The choice that is the fewest slips of the finger from `word`, allowing one in three letters.
pub(crate) fn mistyped<'a>(word: &str, choices: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    choices
        .into_iter()
        .filter(|choice| word.len().max(choice.len()) <= LONGEST_WORD)
        .map(|choice| (strsim::osa_distance(&word, &choice.to_lowercase()), choice))
        .filter(|&(slips, choice)| 3 * slips <= word.len().max(choice.len()))
        .min_by_key(|&(slips, _)| slips)
        .map(|(_, choice)| choice)
}

/// Help for an unknown `word`: the closest choice, or else all of them, introduced as "the `plural` are".
pub(crate) fn suggestion(word: &str, choices: &[&str], plural: &str) -> String {
    match closest(word, choices.iter().copied()) {
        Some(choice) => format!("did you mean `{choice}`?"),
        None if choices.is_empty() => "remove it".to_owned(),
        None => format!("the {plural} are {}", listed(choices)),
    }
}

pub(crate) fn listed(words: &[&str]) -> String {
    words.iter().map(|word| format!("`{word}`")).collect::<Vec<_>>().join(", ")
}
