(** Proposition 2, repaired: the risk of least squares, by the entropy integral.

    Where it differs from the printed one:
    - The squared integral has the coefficient 8 / (m eps^2). The printed one is too small.
    - Covers are in the supremum norm. With covers in L^infinity(mu) it is false.
    - It holds for every eps with m eps^2 >= 1, and for all sub-Gaussian noise. *)

From Coq Require Import Reals List.
From Coquelicot Require Import Coquelicot.
From Lemmaformer Require Import Law Rate.
Open Scope R_scope.

(** N r functions come within r of every member of [F], and N falls as r grows. The covering
    number is the least such N. *)
Definition covered_by {X : Type} (N : R -> nat) (F : (X -> R) -> Prop) : Prop :=
  (forall r, 0 < r -> exists centres, (length centres <= N r)%nat /\ covers centres r F) /\
  (forall r r', 0 < r <= r' -> (N r' <= N r)%nat).

Definition root_entropy (N : R -> nat) (r : R) : R := sqrt (ln (2 * INR (N r) ^ 2)).

(** Its integral from 0 to [top], which is improper at 0, is at most I. *)
Definition entropy_integral_le (N : R -> nat) (top I : R) : Prop :=
  forall a, 0 < a <= top -> exists J, is_RInt (root_entropy N) a top J /\ J <= I.

(** The mean of (f - g)^2 over the inputs of the sample. *)
Definition sample_distance {X : Type} (data : sample X) (f g : X -> R) : R :=
  total (fun xy => (f (fst xy) - g (fst xy)) ^ 2) data / INR (length data).

(** The class lies within [-B, B]. Its member [best] is within A of the bounded target [f0], but
    on a set of inputs that has the chance 0. *)
Definition oracle_setting {X sigma} (P : law X sigma) (f0 : X -> R) (F : (X -> R) -> Prop)
    (best : X -> R) (N : R -> nat) (A B I eps : R) (m : nat) : Prop :=
  (0 < sigma /\ 0 < B /\ 0 < eps /\ 1 <= INR m * eps ^ 2) /\
  Law.bounded f0 /\
  (forall f, F f -> forall x, Rabs (f x) <= B) /\
  F best /\
  upper (design P) (fun x => indicator (Rabs (best x - f0 x) > A)) = 0 /\
  covered_by N F /\
  entropy_integral_le N (2 ^ 7 * sigma * eps) I.

(** The paper's line (28): a member that is near [best] on the sample is near it under the law. *)
Definition proposition_2_design : Prop :=
  forall X sigma (P : law X sigma) f0 F best N A B I eps m,
  oracle_setting P f0 F best N A B I eps m ->
  let v := 112 * B ^ 2 * (INR m * eps ^ 2 + ln (INR (N eps))) / (3 * INR m) in
  probability P f0 m (fun data => exists f, F f /\
    risk P best f > 10 * eps ^ 2 + 8 * sample_distance data f best + 4 * v)
  <= exp (- (INR m * eps ^ 2)).

(** Its line (32): a member that fits the sample as well as [best] is near it on the sample. *)
Definition proposition_2_noise : Prop :=
  forall X sigma (P : law X sigma) f0 F best N A B I eps m,
  oracle_setting P f0 F best N A B I eps m ->
  probability P f0 m (fun data => exists f, F f /\ loss data f <= loss data best /\
    sample_distance data f best
    > 9 * A ^ 2 + 2 ^ 13 * sigma ^ 2 * eps ^ 2 + I ^ 2 / (2 * INR m * eps ^ 2))
  <= exp (- (INR m * eps ^ 2)).

Definition proposition_2 : Prop :=
  forall X sigma (P : law X sigma) f0 F best N A B I eps m,
  oracle_setting P f0 F best N A B I eps m ->
  failure_probability P f0 m F 0
    ((896 * B ^ 2 / 3 + 2 ^ 17 * sigma ^ 2 + 20) * eps ^ 2
     + 896 * B ^ 2 * ln (INR (N eps)) / (3 * INR m) + 146 * A ^ 2 + 8 / (INR m * eps ^ 2) * I ^ 2)
  <= 2 * exp (- (INR m * eps ^ 2)).
