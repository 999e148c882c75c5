use std::collections::HashMap;

use crate::money::Cents;

#[derive(Clone, Debug)]
pub struct Item {
    pub price: Cents,
    pub count: u64,
}

/// What a customer is about to buy.
#[derive(Default)]
pub struct Cart {
    items: HashMap<String, Item>,
}

impl Cart {
    pub fn add(&mut self, name: &str, price: Cents) {
        let item = self.items.entry(name.to_owned()).or_insert(Item { price, count: 0 });
        item.count += 1;
    }

    /// The price of all the items together.
    pub fn total(&self) -> Cents {
        Cents(self.items.values().map(|item| item.price.0 * item.count).sum())
    }

    #[cfg(feature = "coupons")]
    pub fn total_with_coupon(&self, coupon: Cents) -> Cents {
        Cents(self.total().0.saturating_sub(coupon.0))
    }
}
