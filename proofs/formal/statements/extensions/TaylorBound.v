(** Taylor's bound: near a point G of the cube, a function of C^(s, lambda) norm at most M is
    within M (D h)^(s + lambda) of a polynomial of degree s with coefficients at most M.

    A monomial is written as a word, the list of its variables. *)

From Coq Require Import Reals List.
From Lemmaformer Require Import Model.
Import ListNotations.
Open Scope R_scope.

(** The entries of a matrix of n columns, row by row. *)
Definition flat (n : nat) (X : mat) : vec := fun k => X (k / n)%nat (k mod n)%nat.

(** The words of at most s letters, each below D. *)
Fixpoint words (D s : nat) : list (list nat) :=
  match s with
  | O => [[]]
  | S s' => [] :: flat_map (fun k => map (cons k) (words D s')) (seq 0 D)
  end.

(** The product of the entries of h that a word lists. *)
Fixpoint word_value (w : list nat) (h : vec) : R :=
  match w with [] => 1 | k :: w' => h k * word_value w' h end.

(** The polynomial of degree at most s with the coefficient [c w] for each word w. *)
Definition word_polynomial (D s : nat) (c : list nat -> R) (h : vec) : R :=
  Sum_over (words D s) (fun w => c w * word_value w h).

(** The coefficients c approximate g about G. *)
Definition taylor_at (d n s : nat) (lambda M : R) (g : mat -> R) (G : mat) (c : list nat -> R) :=
  (forall w, Rabs (c w) <= M) /\
  forall X h, in_cube d n X -> 0 < h ->
    (forall k, (k < d * n)%nat -> Rabs (flat n X k - flat n G k) <= h) ->
    Rabs (g X - word_polynomial (d * n) s c (fun k => flat n X k - flat n G k))
    <= M * power (INR (d * n) * h) (INR s + lambda).

(** A function of the Hölder ball has such coefficients about every point of the cube. *)
Definition taylor_bound : Prop :=
  forall d n s lambda M g G, (1 <= d)%nat -> (1 <= n)%nat -> 0 < lambda ->
  holder d n s lambda M g -> in_cube d n G -> exists c, taylor_at d n s lambda M g G c.
