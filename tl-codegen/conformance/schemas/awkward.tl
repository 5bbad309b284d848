// What is hard for a generator, in one schema.

// Comments are text: */ ?> `code` <b> [link] \
//     fn indented_like_a_doctest() {}
// - a list
// that goes on
// ```
keywords#a0000001 type:int self:int static:long loop:string reader:# writer:reader.0?int value:reader.1?true this:int = Keywords;
cases#a0000002 userId:int user_id:int UserID:int = Cases;
option#a0000003 x:int = Option;
vec#a0000004 option:option = Vec;
none#a0000005 = None;
self#a0000006 x:int = Self;
client#a0000007 x:int = Client;
t#a0000008 x:int = T;
tl.box#a0000009 x:int = tl.Box;
type.match#a000000a box:tl.box = type.Match;
list#a000000b {t:Type} m:# head:m.0?t tail:m.0?(list t) other:T = List t;

user#a0000010 flags:# id:long name:flags.0?string bot:flags.1?true version:flags.1?int admin:flags.31?true = User;
userEmpty#a0000011 = User;
a.uNionA#a0000012 x:int = a.Union;
a.unionA#a0000013 y:int = a.Union;
colorRed#a0000014 = Color;
color2#a0000015 = Color;

treeNode#a0000020 left:Tree right:Tree = Tree;
treeLeaf#a0000021 value:int = Tree;
chain#a0000022 m:# next:m.0?chain maybe:(Maybe chain) = Chain;
twin#a0000023 {A:Type} {B:Type} a:A b:B = Twin A B;
viaGeneric#a0000024 m:# both:m.0?(twin viaGeneric int) many:(vector viaGeneric) = ViaGeneric;
cons#a0000025 {t:Type} head:t tail:(Sequence t) = Sequence t;
nil#a0000026 {t:Type} = Sequence t;
forest#a0000027 trees:(Sequence forest) = Forest;
heavyA#a0000028 a:string b:string c:string d:string e:string = Heavy;
heavyB#a0000029 inner:heavyHolder = Heavy;
heavyHolder#a000002a m:# heavy:m.0?Heavy = HeavyHolder;

stats#a0000030 {m:#} views:m.0?int hot:m.1?true = Stats m;
masks#a0000031 a:# b:a.0?# c:b.1?# flag:c.2?True text:b.3?string boxed:True stats:(stats a) last:# tail:last.0?int = Masks;
matrix#a0000032 rows:# columns:# cells:rows*[columns*[int]] corner:(tuple double 2) = Matrix;
table#a0000033 m:# n:# rows:n*[key:int k:# note:m.0?string cells:k*[long]] = Table;
legacy#a0000034 n:# more:(tuple int n+1) = Legacy;
phantom#a0000035 {X:Type} {n:#} x:int = Phantom X n;
haunted#a0000036 n:# a:(phantom string n) units:(vector true) # counted:[Int] = Haunted;
maps#a0000037 names:(dictionary (Maybe string)) ids:(IntKeyDictionary User) ratio:float = Maps;
notes#a0000038 (vector string) = Notes;
Empty False;
reserved#a0000039 m:# never:m.0?False = Reserved;
grid#a000003a {t:Type} {m:#} n:# rows:m.0?n*[cell:t pairs:2*[a:int b:m.1?t]] = Grid t m;
wide#a000003b m:# grid:(grid (Stats m) m) foo:# hash:foo.0?int64s = Wide;
int64s#a000003c long = Int64s;
spotNear#a000003d {m:#} {unused:Type} x:m.0?int = Spot m unused;
spotFar#a000003e {m:#} {unused:Type} = Spot m unused;

replyError#a0000040 {X:Type} code:int = Reply X;
_ {X:Type} result:X = Reply X;
envelope#a0000041 {X:Type} query:!X trailer:int = Envelope;

---functions---

// Finds a user.
@kphp users.get#b0000001 id:long = User;
@kphp getStats#b0000002 m:# lang:m.0?string = Stats m;
@read getDeepStats#b0000003 m:# inner:m.1?# deep:inner.0?true = Stats m;
@kphp getRow#b0000004 n:# = Tuple int n;
@read user.new#b0000005 = Reply User;
@read new#b0000006 = True;
@any withActor#b0000007 {X:Type} actor:long query:!X = X;
@any batch#b0000008 {X:Type} query:!X = Vector X;
@read fromWide#b000000b wide:Wide n:# items:n*[a:int b:int] = Spot n long;
@read len#b000000c = Maybe Notes;
@read color#b0000009 list:(list int) = Color;
@read everything#b000000a a:keywords b:cases c:vec d:None e:Self f:client g:type.match h:a.Union i:Tree j:chain
    k:viaGeneric l:masks m:matrix n:table o:legacy p:haunted q:maps r:Notes s:envelope = Bool;
