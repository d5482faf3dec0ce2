fn main() {
    println!("{:#}", plenum_protocol::catalogue::openapi());
}
