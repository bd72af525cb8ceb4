//! Files by path: opening them, and replacing them whole or not at all.
