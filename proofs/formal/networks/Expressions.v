(** Formulas as trees that Coq can compare and rewrite.

    An expression has a value at each pair of tokens: [t], whose output it is, and the
    running token [k] of a reduction around it. *)

From Coq Require Import QArith Reals List Lra Lia Bool.
From Lemmaformer Require Import Model Written Fractions Softmeans.
Import ListNotations.
Open Scope R_scope.

Inductive leaf := Num (q : Q) | Pi | Own (i : nat) | Entry (i t : nat) | Position (t : nat).

(** [Kept] is the identity. It marks what is not to be multiplied out. *)
Inductive unary :=
  | Neg | Pow (k : nat) | Power (k : Z) | Abs | Sqrt | Exp | Ln | Sin | Cos | Tan
  | Asin | Acos | Atan | Sinh | Cosh | Tanh | Sigmoid | Softplus | Erf | Kept.

(** [Plus w] is w a + b, and [Times k] is a^k b. For [Squeezed], see [squeezed] below. *)
Inductive binary :=
  | Add | Sub | Mul | Div | Max | Min | Root | Raise | Plus (w : Q) | Times (k : Z)
  | Squeezed (w : Q).

Inductive reduction := Total | Mean | Greatest | Least.

(** [Running a] is what the running token computes of itself by [a]. *)
Inductive expr :=
  | Leaf (l : leaf) | Un (f : unary) (a : expr) | Bin (f : binary) (a b : expr)
  | Running (a : expr) | Over (r : reduction) (a : expr) | Softmean (score a : expr).

Definition number (q : Q) : expr := Leaf (Num q).

(** A fraction, as Coq reads it when it is written in a statement. *)
Definition literal (q : Q) : R :=
  match Qden q with 1%positive => IZR (Qnum q) | d => IZR (Qnum q) / IZR (Zpos d) end.

Lemma literal_Q2R q : literal q = Q2R q.
Proof. destruct q as [z [d|d|]]; try reflexivity. symmetry. apply Q2R_whole. Qed.

#[export] Hint Rewrite literal_Q2R : reals.

Definition apply1 (f : unary) (x : R) : R :=
  match f with
  | Neg => - x | Pow k => x ^ k | Power k => powerRZ x k | Abs => Rabs x | Sqrt => sqrt x
  | Exp => exp x | Ln => ln x | Sin => sin x | Cos => cos x | Tan => tan x
  | Asin => asin x | Acos => acos x | Atan => atan x
  | Sinh => sinh x | Cosh => cosh x | Tanh => tanh x
  | Sigmoid => sigmoid x | Softplus => softplus x | Erf => erf x | Kept => x
  end.

(** x, cut to the size of y wherever that is at most w. Near a removable singularity, intervals
    find no bound on a quotient x, and this gives them one. *)
Definition squeezed (w x y : R) : R :=
  if Rle_dec (Rabs y) w then Rmax (- Rabs y) (Rmin x (Rabs y)) else x.

Lemma squeezed_idle w x y : (Rabs y <= w -> Rabs x <= Rabs y) -> squeezed w x y = x.
Proof.
  unfold squeezed. generalize (Rabs y). intros b H. destruct Rle_dec as [L|_]; [|reflexivity].
  apply H in L. clear H. by_cases; lra.
Qed.

Definition apply2 (f : binary) (x y : R) : R :=
  match f with
  | Add => x + y | Sub => x - y | Mul => x * y | Div => x / y
  | Max => Rmax x y | Min => Rmin x y | Root => power x y | Raise => Rpower x y
  | Plus w => Q2R w * x + y | Times k => powerRZ x k * y | Squeezed w => squeezed (Q2R w) x y
  end.

Definition reduce (r : reduction) (n : nat) (a : nat -> R) : R :=
  match r with
  | Total => Sum n a | Mean => token_mean n a | Greatest => token_max n a | Least => token_min n a
  end.

Definition indicator (t s : nat) : R := if Nat.eqb t s then 1 else 0.

Definition leaf_value (X : mat) (l : leaf) (t : nat) : R :=
  match l with
  | Num q => literal q | Pi => PI | Own i => X i t | Entry i s => X i s
  | Position s => indicator s t
  end.

Fixpoint eval (n : nat) (X : mat) (e : expr) (t k : nat) : R :=
  match e with
  | Leaf l => leaf_value X l t
  | Un f a => apply1 f (eval n X a t k)
  | Bin f a b => apply2 f (eval n X a t k) (eval n X b t k)
  | Running a => eval n X a k k
  | Over r a => reduce r n (fun k => eval n X a t k)
  | Softmean s a => softmean n (fun k => eval n X s t k) (fun k => eval n X a t k)
  end.

(** When Coq compares an expression's value with a statement, it unfolds these first. *)
Strategy expand [eval leaf_value apply1 apply2 reduce literal].

Ltac evaluate := cbn [eval number leaf_value apply1 apply2 reduce].

Lemma reduce_ext r n a b :
  (0 < n)%nat -> (forall k, (k < n)%nat -> a k = b k) -> reduce r n a = reduce r n b.
Proof.
  intros N E. destruct r; cbn [reduce]; unfold token_mean, token_min.
  - now apply sum_ext.
  - f_equal. now apply sum_ext.
  - now apply token_max_ext.
  - f_equal. apply token_max_ext; [exact N|]. intros k K. now rewrite E.
Qed.

(** * Equality *)

Definition Q_eq_dec (a b : Q) : {a = b} + {a <> b}.
Proof. decide equality; [apply Pos.eq_dec|apply Z.eq_dec]. Defined.

Definition leaf_eq_dec (a b : leaf) : {a = b} + {a <> b}.
Proof. decide equality; first [apply Q_eq_dec|apply Nat.eq_dec]. Defined.

Definition unary_eq_dec (a b : unary) : {a = b} + {a <> b}.
Proof. decide equality; first [apply Z.eq_dec|apply Nat.eq_dec]. Defined.

Definition binary_eq_dec (a b : binary) : {a = b} + {a <> b}.
Proof. decide equality; first [apply Z.eq_dec|apply Q_eq_dec]. Defined.

Definition reduction_eq_dec (a b : reduction) : {a = b} + {a <> b}.
Proof. decide equality. Defined.

Fixpoint identical (x y : expr) : bool :=
  match x, y with
  | Leaf l, Leaf m => if leaf_eq_dec l m then true else false
  | Un f a, Un g c => if unary_eq_dec f g then identical a c else false
  | Bin f a b, Bin g c d =>
      if binary_eq_dec f g then if identical a c then identical b d else false else false
  | Running a, Running c => identical a c
  | Over r a, Over s c => if reduction_eq_dec r s then identical a c else false
  | Softmean a b, Softmean c d => if identical a c then identical b d else false
  | _, _ => false
  end.

Lemma identical_eq x : forall y, identical x y = true -> x = y.
Proof.
  induction x; intros [] H; try discriminate H; cbn [identical] in H;
    repeat match type of H with (if ?c then _ else _) = _ => destruct c eqn:?; [|discriminate] end;
    f_equal; auto.
Qed.

(** * An order, by which normal forms are sorted. No proof depends on it. *)

Definition unary_rank (f : unary) : Z :=
  match f with
  | Neg => 0 | Pow k => 32 * Z.of_nat k + 1 | Power k => 32 * k + 2 | Abs => 3 | Sqrt => 4
  | Exp => 5 | Ln => 6 | Sin => 7 | Cos => 8 | Tan => 9 | Asin => 10 | Acos => 11 | Atan => 12
  | Sinh => 13 | Cosh => 14 | Tanh => 15 | Sigmoid => 16 | Softplus => 17 | Kept => 18 | Erf => 19
  end.

Definition rank (e : expr) : list Z :=
  match e with
  | Leaf (Own i) => [0; Z.of_nat i] | Leaf (Entry i t) => [1; Z.of_nat i; Z.of_nat t]
  | Leaf (Position t) => [2; Z.of_nat t] | Leaf Pi => [3]
  | Leaf (Num q) => [4; Qnum q; Zpos (Qden q)]
  | Un f _ => [5; unary_rank f]
  | Bin (Plus w) _ _ => [6; Qnum w; Zpos (Qden w)] | Bin (Times k) _ _ => [7; k]
  | Bin Max _ _ => [8] | Bin _ _ _ => [9]
  | Running _ => [10] | Over _ _ => [11] | Softmean _ _ => [12]
  end%Z.

Fixpoint compare_ranks (a b : list Z) : comparison :=
  match a, b with
  | x :: a', y :: b' => match Z.compare x y with Eq => compare_ranks a' b' | c => c end
  | _, _ => Eq
  end.

Fixpoint order (x y : expr) : comparison :=
  match compare_ranks (rank x) (rank y) with
  | Eq =>
      match x, y with
      | Un _ a, Un _ c | Running a, Running c | Over _ a, Over _ c => order a c
      | Bin _ a b, Bin _ c d | Softmean a b, Softmean c d =>
          match order a c with Eq => order b d | other => other end
      | _, _ => Eq
      end
  | other => other
  end.

Definition before (x y : expr) : bool := match order x y with Lt => true | _ => false end.

(** * Which tokens an expression reads *)

Fixpoint reads_own (e : expr) : bool :=
  match e with
  | Leaf (Own _ | Position _) => true
  | Leaf _ | Running _ => false
  | Un _ a | Over _ a => reads_own a
  | Bin _ a b | Softmean a b => reads_own a || reads_own b
  end.

Fixpoint reads_running (e : expr) : bool :=
  match e with
  | Running _ => true
  | Un _ a => reads_running a
  | Bin _ a b => reads_running a || reads_running b
  | _ => false
  end.

Lemma any_own n X e t t' :
  (0 < n)%nat -> reads_own e = false -> forall k, eval n X e t k = eval n X e t' k.
Proof.
  intros N. induction e as [l|f a A|f a A b B|a A|r a A|a A b B]; cbn [reads_own eval]; intros H k.
  - now destruct l.
  - now rewrite A.
  - apply orb_false_elim in H as [Ha Hb]. now rewrite A, B.
  - reflexivity.
  - apply reduce_ext; auto.
  - apply orb_false_elim in H as [Ha Hb]. apply softmean_ext; auto.
Qed.

Lemma any_running n X e t k k' : reads_running e = false -> eval n X e t k = eval n X e t k'.
Proof.
  induction e as [l|f a A|f a A b B|a A|r a A|a A b B]; cbn [reads_running eval]; intros H;
    try reflexivity; try discriminate.
  - now rewrite A.
  - apply orb_false_elim in H as [Ha Hb]. now rewrite A, B.
Qed.
