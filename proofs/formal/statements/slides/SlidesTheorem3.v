(** The parts of the slides' Theorem 3. The theorem itself is stated in Lipschitz.v. *)

From Coq Require Import Reals List.
From Lemmaformer Require Import Model Lipschitz Magnitude PointMass.
Import ListNotations.
Open Scope R_scope.

(** Omega lies in a ball around 0. *)
Definition is_bounded (d : nat) (Omega : vec -> Prop) : Prop :=
  exists r, forall x, Omega x -> magnitude d x <= r.

(** Some admissible network computes f, and f lies in C_1. *)
Definition lipschitz_transformer (d : nat) (Omega : vec -> Prop) (f : context -> vec -> R) : Prop :=
  one_lipschitz d Omega f /\
  exists N, admissible d Omega N /\ forall mu x, context_on Omega mu -> run_network N mu x = f mu x.

(** The centre of cell j, and the area between it and the next. *)
Definition centre (low h : R) (j : nat) : R := low + (INR j + / 2) * h.
Definition area_ramp (low h : R) (j : nat) (y : vec) : R :=
  Rmin (Rmax (centre low h (S j) - y O) 0) h.
Definition area_distance (low h : R) (g : nat) (mu nu : context) : R :=
  Sum g (fun j => Rabs (mean mu (area_ramp low h j) - mean nu (area_ramp low h j))).

(** All lists of n numbers up to g, and the context with its tokens on the listed centres. *)
Fixpoint cell_lists (g n : nat) : list (list nat) :=
  match n with O => [[]] | S k =>
    flat_map (fun j => map (cons j) (cell_lists g k)) (seq 0 (S g)) end.
Definition on_centres (low h : R) (n : nat) (cells : list nat) : context :=
  map (fun j => (/ INR n, point (centre low h j))) cells.

(** The greatest of the terms of a list, and 0 if it is empty. *)
Definition greatest {A : Type} (term : A -> R) (l : list A) : R :=
  match l with [] => 0 | a :: l' => fold_right (fun b => Rmax (term b)) (term a) l' end.

(** The anchors are all contexts of n tokens on the centres, with the centres of Q equal parts as
    queries. Λ is ρ plus the greatest of the target's values there, each less its distance. *)
Definition line_network (low h : R) (g n Q : nat) (F : context -> vec -> R) (mu : context) (x :
  vec) : R :=
  let L := INR (S g) * h in
  (L - h) / (2 * INR n) + L / (2 * INR Q) +
  greatest (fun anchor => let nu := on_centres low h n (fst anchor) in let z :=
    centre low (L / INR Q) (snd anchor) in
              F nu (point z) - area_distance low h g mu nu - Rabs (x O - z))
           (list_prod (cell_lists g n) (seq 0 Q)).

(** Λ is a Transformer in C_1, and its error is at most h/2 + (L - h)/(2n) + L/(2Q). *)
Definition lipschitz_on_a_line : Prop :=
  forall low h g n Q F, 0 < h -> (1 <= n)%nat -> (1 <= Q)%nat ->
  let L := INR (S g) * h in let Omega := fun y : vec => low <= y O <= low + L in
  one_lipschitz 1 Omega F ->
  lipschitz_transformer 1 Omega (line_network low h g n Q F) /\
  forall mu x, context_on Omega mu -> Omega x ->
    Rabs (line_network low h g n Q F mu x - F mu x)
      <= h / 2 + (L - h) / (2 * INR n) + L / (2 * INR Q).

(** The Transformers in C_1 are closed under max and min. *)
Definition lipschitz_lattice : Prop :=
  forall d Omega f g, lipschitz_transformer d Omega f -> lipschitz_transformer d Omega g ->
  lipschitz_transformer d Omega (fun mu x => Rmax (f mu x) (g mu x)) /\
  lipschitz_transformer d Omega (fun mu x => Rmin (f mu x) (g mu x)).
