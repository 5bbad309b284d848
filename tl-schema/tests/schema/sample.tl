// Одна схема со всеми формами.
Empty Never;
geo.point#00000011 x:int y:double = geo.Point; // A point.
shop.price {m:#} net:m.0?long gross:m.1?%True = shop.Price m;
shop.page {t:Type} total:int # entries:[t] = shop.Page t;
shop.open = shop.State;
shop.closed reason:(Maybe string) = shop.State;
_ code:int = shop.State;
shop.item m:# n:#
    // Where it is.
    at:%geo.Point
    price:m.2?(shop.price m)
    grid:n*[k:# row:k+1*[float] corner:(tuple int (2 + 2))]
    parts:m.3?Vector<shop.Item>
    = shop.Item;
---functions---
@read shop.list m:# filter:(dictionary shop.State) = shop.Page (shop.price m);
@any @internal shop.forward {X:Type} to:long query:!X = X;
