use shop::{Cart, Cents};

#[test]
fn the_total_counts_each_item() {
    let mut cart = Cart::default();
    cart.add("tea", Cents(350));
    cart.add("tea", Cents(350));
    assert_eq!(cart.total(), Cents(700));
}

#[test]
fn prices_have_two_decimals() {
    assert_eq!(Cents(305).to_string(), "3.05");
}
