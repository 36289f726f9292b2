//! Every solver by its own properties. One binary, since each takes long to link.

mod functions;
mod networks;
mod nist;
