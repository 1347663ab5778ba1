(** Lemma 10: multiplying with ReLUs, by Yarotsky's sawtooth. *)

From Coq Require Import Reals List.
From Lemmaformer Require Import Model Networks.
Import ListNotations.
Open Scope R_scope.

(** Both signs of (x + y) / 2B and of (x - y) / 2B. *)
Definition four_signs (B : R) : affine :=
  let c := / (2 * B) in table 2 [[c; c]; [- c; - c]; [c; - c]; [- c; c]] [].

(** A fold has the three neurons a, t and t - h/2. One folds u, and one beside it folds v. *)
Definition first_fold : affine :=
  table 4 [[1; 1; 0; 0]; [1; 1; 0; 0]; [1; 1; 0; 0]; [0; 0; 1; 1]; [0; 0; 1; 1]; [0; 0; 1; 1]]
    [0; 0; -1/2; 0; 0; -1/2].
Definition next_fold (h : R) : affine :=
  table 6 [[1; -1/2; 1; 0; 0; 0]; [0; 1/2; -1; 0; 0; 0]; [0; 1/2; -1; 0; 0; 0];
           [0; 0; 0; 1; -1/2; 1]; [0; 0; 0; 0; 1/2; -1]; [0; 0; 0; 0; 1/2; -1]]
    [0; 0; - h / 2; 0; 0; - h / 2].

(** m more folds from the height h on, and then c times the difference of the two chords. *)
Fixpoint later_folds (m : nat) (h c : R) : block :=
  match m with
  | O => linear (table 6 [[c; - c / 2; c; - c; c / 2; - c]] [])
  | S m' => layer (next_fold h) (later_folds m' (h / 4) c)
  end.

(** The product with m folds. *)
Definition folded_product (m : nat) (B : R) : block :=
  layer (four_signs B)
    match m with
    | O => linear (table 4 [[B ^ 2; B ^ 2; - B ^ 2; - B ^ 2]] [])
    | S m' => layer first_fold (later_folds m' (1 / 4) (B ^ 2))
    end.

(** m is the least number of folds with B^2 / 4^(m+1) <= eps. *)
Definition least_folds (B eps : R) (m : nat) : Prop :=
  B ^ 2 / 4 ^ S m <= eps /\ (m = O \/ eps < B ^ 2 / 4 ^ m).

(** The product is within eps on its square. Its width is at most 6, and its depth is of the
    printed form for eps <= 1/2. Its weights and its magnitude have the printed bounds. *)
Definition lemma_10 : Prop :=
  forall B eps, 1 <= B -> 0 < eps -> exists m, least_folds B eps m /\
  let f := folded_product m B in
  (forall x y, Rabs x <= B -> Rabs y <= B -> Rabs (value f [x; y] - x * y) <= eps) /\
  (maps 2 1 f /\ (width f <= 6)%nat /\ INR (depth f) <= 2 + Rmax 0 (Rlog 4 (B ^ 2 / eps)) /\
   (eps <= 1 / 2 -> INR (depth f) <= (5 / 2 + Rlog 2 B) * Rlog 2 (1 / eps))) /\
  block_le f (B ^ 2) /\
  (forall B' x y, Rabs x <= B' -> Rabs y <= B' ->
     Rabs (value f [x; y]) <= Rmax (12 * B ^ 2) (4 * B * B')).
