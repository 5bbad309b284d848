// Added to demo.tl. The server answers a call with the bytes that follow its tag; if they are all zero, never.

boolFalse#bc799737 = Bool;
boolTrue#997275b5 = Bool;
resultFalse#27930a7b {t:Type} = Maybe t;
resultTrue#3f9c8ef8 {t:Type} result:t = Maybe t;
tuple#9770768a {t:Type} {n:#} [t] = Tuple t n;
dictionaryField {t:Type} key:string value:t = DictionaryField t;
dictionary#1f4c618f {t:Type} %(Vector %(DictionaryField t)) = Dictionary t;

mirror.point#d1000101 {mask:#} x:int y:mask.1?int = mirror.Point mask;
mirror.all#d1000102 mask:# on:mask.0?true absent:mask.2?string points:%(Tuple %(mirror.Point mask) 2) some:(Maybe int)
    none:(Maybe int) yes:Bool users:%(Dictionary users.User) = mirror.All;

---functions---

@read mirror.echo#d1000001 value:mirror.All = mirror.All;
@read mirror.words#d1000002 first:# second:int third:int = Int;
@any rpcDestActorFlags#f0a5acf7 {X:Type} actor_id:long flags:# query:!X = X;
