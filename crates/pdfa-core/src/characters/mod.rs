//! A model over tokens as one over characters.
