int#a8509bda ? = Int;

---functions---

@read @kphp sums.add#d1000001 a:int b:int = Int;
