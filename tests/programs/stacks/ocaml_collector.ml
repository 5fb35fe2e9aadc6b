(* Stacks through the collector, entered by allocation and by a call to C. *)
(* @needs: ocamlopt *)
(* @build: cp "$SRC" app.ml && ocamlopt -g -o prog app.ml *)
(* @stack: cpu 95% ^_start;**;main;**;App.entry *)
(* @stack: cpu 10% App.entry;App.grow;caml_call_gc;caml_* *)
(* @stack: cpu 10% App.entry;App.collect;**;caml_gc_full_major *)
(* @stack: cpu 3% App.entry;App.+++;**;Stdlib.List.rev_append *)
(* @stack: cpu 0%-0% *code_begin *)
(* @stack: cpu 0%-0% *code_end *)
(* @stack: cpu 0%-0% camlApp* *)
(* @stack: cpu 0%-0% camlStdlib* *)

let[@inline never] grow count =
  let items = ref [] in
  for i = 1 to count do
    items := (i, i) :: !items
  done;
  !items

let[@inline never] collect () =
  Gc.full_major ();
  1

let[@inline never] ( +++ ) items times =
  for _ = 1 to times do
    ignore (Sys.opaque_identity (List.rev items))
  done

let () =
  let small = grow 100 in
  for _ = 1 to 3 do
    let items = grow 500_000 in
    ignore (collect ());
    small +++ 80_000;
    ignore (Sys.opaque_identity items)
  done
