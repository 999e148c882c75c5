//! Internal to Sage: signatures, trait solving and inference.
