//! Gates that test state which the call itself changes.
