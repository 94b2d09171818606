//! Outside formats into the nouns, a file a format.
