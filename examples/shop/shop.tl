// The shop's catalogue. A caller names the optional fields that it wants in `fields`.

shop.product#5409a001 {fields:#} id:long name:string cents:int about:fields.0?string = shop.Product fields;

---functions---

// Error -5001 if there is no such product.
@read @kphp shop.getProduct#5409f001 fields:# id:long = shop.Product fields;

// The ids of the products that go well with this one.
@read @kphp shop.getRelated#5409f002 id:long = Vector long;
