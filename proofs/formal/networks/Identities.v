(** The identities by which the formula compiler rewrites a formula, each as a rule. *)

From Coq Require Import QArith Reals List Lra Lia Bool Program.Tactics.
From Lemmaformer Require Import Model Written Fractions Softmeans Expressions Algebra AlgebraSound.
From Lemmaformer Require Import Programs Ranges.
Import ListNotations.
Open Scope R_scope.
#[local] Obligation Tactic := cbv beta zeta.

(** The subject is the exponential of the object. *)
Definition has_logarithm B (d : expr * expr) :=
  everywhere B (fun val => val (fst d) = exp (val (snd d))).
Notation logarithm B := (fact (has_logarithm B)).

Definition sign_of_turns (m : Z) : Q := if Z.even m then 1 else -1.

Lemma cos_turns a m : cos a = Q2R (sign_of_turns m) * cos (Rabs (- IZR m * PI + a)).
Proof.
  assert (A : forall x, cos (Rabs x) = cos x) by (intros x; by_cases; now rewrite ?cos_neg).
  assert (S : forall m, Q2R (sign_of_turns (Z.succ m)) * cos (- IZR (Z.succ m) * PI + a)
                        = Q2R (sign_of_turns m) * cos (- IZR m * PI + a)).
  { clear. intros m. replace (- IZR m * PI + a) with (- IZR (Z.succ m) * PI + a + PI)
      by (rewrite succ_IZR; lra).
    unfold sign_of_turns. rewrite neg_cos, Z.even_succ, <- Z.negb_even.
    destruct Z.even; cbn [negb]; to_reals; lra. }
  rewrite A. induction m as [|m IH|m IH] using Z.peano_ind.
  - cbn [sign_of_turns Z.even]. to_reals. rewrite Rmult_1_l. f_equal. lra.
  - now rewrite S.
  - now rewrite <- S, Z.succ_pred.
Qed.

(** The running token is token u. Inside a reduction, it is another one. *)
Fixpoint at_token (u : nat) (e : expr) : expr :=
  match e with
  | Running (Leaf (Own i)) => Leaf (Entry i u)
  | Un f a => Un f (at_token u a)
  | Bin f a b => Bin f (at_token u a) (at_token u b)
  | _ => e
  end.

Definition can_write_out (n : nat) (e : expr) : bool :=
  forallb (fun u => negb (reads_running (at_token u e))) (seq 0 n).

Lemma at_token_value n X e t k u :
  can_write_out n e = true -> (u < n)%nat -> eval n X (at_token u e) t k = eval n X e t u.
Proof.
  intros H U. apply (proj1 (forallb_forall _ _)) with (x := u) in H; [|apply in_seq; lia].
  rewrite (any_running n X _ t k u (proj1 (negb_true_iff _) H)). clear.
  induction e as [| | |[[]| | | | |]| |]; cbn [at_token]; try reflexivity; cbn [eval]; congruence.
Qed.

Fixpoint written_sum (m : nat) (a : nat -> expr) : expr :=
  match m with O => zero | S u => Bin Add (written_sum u a) (a u) end.

Fixpoint written_max (m : nat) (a : nat -> expr) : expr :=
  match m with O => a O | S u => Bin Max (written_max u a) (a u) end.

Lemma written_sum_value n X t k m a :
  eval n X (written_sum m a) t k = Sum m (fun u => eval n X (a u) t k).
Proof. induction m as [|m IH]; [reflexivity|]. cbn [written_sum Sum]. now rewrite <- IH. Qed.

Lemma written_max_value n X t k m a :
  eval n X (written_max m a) t k = token_max m (fun u => eval n X (a u) t k).
Proof. induction m as [|m IH]; [reflexivity|]. cbn [written_max token_max]. now rewrite <- IH. Qed.

Lemma addend_below_sum a t m : (t < m)%nat -> exp (a t) <= Sum m (fun u => exp (a u)).
Proof.
  assert (P : forall j, 0 <= Sum j (fun u => exp (a u))).
  { induction j as [|j IH]; cbn [Sum]; [|pose proof (exp_pos (a j))]; lra. }
  induction 1 as [|j _L IH]; cbn [Sum]; [pose proof (P t)|pose proof (exp_pos (a j))]; lra.
Qed.

Section Rules.
  Variable B : region.
  Notation n := (token_count B).

  (** * Logarithms *)

  Program Definition log_of_positive (r : ranged B) : logarithm B :=
    Fact (subject r, Un Ln (subject r)) (passed r && negb (Qle_bool (low (object r)) 0)) _.
  Next Obligation.
    intros r. at_a_point. use r. unfold within. evaluate. to_reals. intros. rewrite exp_ln; lra.
  Qed.

  Program Definition log_of_exp (a : expr) : logarithm B := Fact (Un Exp a, a) true _.
  Next Obligation. intros a. at_a_point. reflexivity. Qed.

  Program Definition log_of_one : logarithm B := Fact (one, zero) true _.
  Next Obligation. at_a_point. symmetry. apply exp_0. Qed.

  Program Definition log_of_product (m : Z) (p q : logarithm B) : logarithm B :=
    Fact (Bin (Times m) (subject p) (subject q), Bin (Plus (m # 1)) (object p) (object q))
      (passed p && passed q) _.
  Next Obligation.
    intros m p q. at_a_point. use p. use q. evaluate. intros -> ->. to_reals.
    rewrite exp_plus, powerRZ_Rpower by apply exp_pos. unfold Rpower. now rewrite ln_exp.
  Qed.

  Program Definition log_of_root (p : logarithm B) (exponent : expr) : logarithm B :=
    Fact (Bin Root (subject p) exponent, Bin Mul exponent (object p)) (passed p) _.
  Next Obligation.
    intros p exponent. at_a_point. use p. evaluate. intros ->. unfold power, Rpower.
    destruct Rlt_dec as [_|N]; [now rewrite ln_exp|destruct N; apply exp_pos].
  Qed.

  Program Definition log_of_sum (p q : logarithm B) : logarithm B :=
    Fact (Bin Add (subject p) (subject q),
      Bin Add (object p) (Un Softplus (Bin Sub (object q) (object p))))
      (passed p && passed q) _.
  Next Obligation.
    intros p q. at_a_point. use p. use q. evaluate. intros -> ->. unfold softplus.
    rewrite exp_plus, exp_ln by (apply Rplus_lt_0_compat; [lra|apply exp_pos]).
    rewrite Rmult_plus_distr_l, <- exp_plus, Rmult_1_r. do 2 f_equal. lra.
  Qed.

  (** The same fact of a and its logarithm l, which have the same normal forms as p's. *)
  Program Definition log_restated (p : logarithm B) (a l : expr) : logarithm B :=
    Fact (a, l) (passed p && passed (algebra B false [] [] a (subject p))
                 && passed (algebra B false [] [] l (object p))) _.
  Next Obligation.
    intros p a l [[P A]%andb_prop L]%andb_prop X t k R T K. generalize (sound p P X t k R T K).
    generalize (sound _ A X t k R T K) (sound _ L X t k R T K).
    cbn [algebra data fst snd]. congruence.
  Qed.

  Program Definition as_exponential (p : logarithm B) : equal B :=
    Fact (subject p, Un Exp (object p)) (passed p) _.
  Next Obligation. intros p. exact (sound p). Qed.

  Program Definition as_logarithm (p : logarithm B) : equal B :=
    Fact (Un Ln (subject p), object p) (passed p) _.
  Next Obligation. intros p. at_a_point. use p. evaluate. intros ->. apply ln_exp. Qed.

  (** * Reflections *)

  Program Definition even_power (a : expr) (m : Z) : equal B :=
    Fact (Un (Power (2 * m)) a, Un (Power (2 * m)) (Un Abs a)) true _.
  Next Obligation.
    intros a m. at_a_point. evaluate. rewrite !powerRZ_product. f_equal. to_reals. by_cases; lra.
  Qed.

  Definition reflected (a : expr) (centre : Q) (m : Z) : expr :=
    Bin Mul (number (sign_of_turns m)) (Un Cos (Un Abs (Bin (Plus (- centre)) (Leaf Pi) a))).

  Program Definition reflected_cos (a : expr) (m : Z) : equal B :=
    Fact (Un Cos a, reflected a (m # 1) m) true _.
  Next Obligation. intros a m. at_a_point. unfold reflected. evaluate. to_reals.
  apply cos_turns. Qed.

  Program Definition reflected_sin (a : expr) (m : Z) : equal B :=
    Fact (Un Sin a, reflected a (qadd (m # 1) (1 # 2)) m) true _.
  Next Obligation.
    intros a m. at_a_point. unfold reflected. evaluate. to_reals.
    rewrite <- cos_shift, <- cos_neg, (cos_turns _ m). do 3 f_equal. lra.
  Qed.

  (** * Past the end of its domain, a function has its value at that end *)

  Program Definition clamped_root (a p : expr) : equal B :=
    Fact (Bin Root a p, Bin Root (Bin Max a zero) p) true _.
  Next Obligation.
    intros a p. at_a_point. unfold zero. evaluate. to_reals. unfold power, Rmax.
    destruct Rle_dec; repeat destruct Rlt_dec; trivial; lra.
  Qed.

  Definition clamp (below above : bool) (a : expr) : expr :=
    let a := if below then Bin Max a (number (-1)) else a in if above then Bin Min a one else a.

  Program Definition clamped_arc (sine below above : bool) (a : expr) : equal B :=
    Fact (Un (if sine then Asin else Acos) a,
      Un (if sine then Asin else Acos) (clamp below above a)) true _.
  Next Obligation.
    intros sine below above a. at_a_point.
    assert (E : asin (eval n X a t k) = asin (eval n X (clamp below above a) t k)).
    { rewrite <- asin_clamped, <- (asin_clamped (eval _ _ (clamp _ _ _) _ _)). f_equal.
      unfold clamped.
      destruct below, above; unfold clamp, one; evaluate; to_reals; generalize (eval n X a t k);
        intros x; by_cases; lra. }
    destruct sine; evaluate; rewrite ?acos_by_asin; congruence.
  Qed.

  (** * Tokens *)

  (** A maximum picks a - lo at token u, and 0 at the others. *)
  Program Definition picked (r : ranged B) (s : span) (u : nat) : equal B :=
    Fact (Bin Max (Bin (Plus (qsub (high s) (low s))) (Leaf (Position u))
      (Bin Sub (subject r) (number (high s)))) zero,
          Bin Mul (Leaf (Position u)) (Bin Sub (subject r) (number (low s))))
      (passed r && subset (object r) s) _.
  Next Obligation.
    intros r s u. at_a_point. use r. intros W. apply (within_subset _ s) in W; [|assumption].
    unfold within, zero in *. evaluate. to_reals. unfold indicator. destruct Nat.eqb; by_cases; lra.
  Qed.

  (** A mean then tells every token the entry that was picked. *)
  Program Definition broadcast (i u : nat) (lo : Q) : equal B :=
    Fact (Leaf (Entry i u),
          Bin Add (Over Total (Running
            (Bin Mul (Leaf (Position u)) (Bin Sub (Leaf (Own i)) (number lo))))) (number lo))
      (Nat.ltb u n) _.
  Next Obligation.
    intros i u lo. at_a_point. evaluate.
    rewrite (sum_ext _ _ (fun l => if Nat.eqb u l then X i l - literal lo else 0)), sum_single,
      Checks; [lra|].
    intros l _. unfold indicator. destruct Nat.eqb; lra.
  Qed.

  Program Definition written_out_softmean (s a : expr) : equal B :=
    Fact (Softmean s a, Bin Div
      (written_sum n (fun u => Bin Mul (Un Exp (at_token u s)) (at_token u a)))
                                (written_sum n (fun u => Un Exp (at_token u s))))
      (can_write_out n s && can_write_out n a) _.
  Next Obligation.
    intros s a. at_a_point. evaluate. rewrite !written_sum_value. unfold softmean.
    f_equal; apply sum_ext; intros u U; evaluate; now rewrite !at_token_value.
  Qed.

  (** The sum of a softmean's weights is at least the weight of the output's own token. *)
  Program Definition weights_range (s : expr) (own total : ranged B) : ranged B :=
    let weights := written_sum n (fun u => Un Exp (at_token u s)) in
    Fact (subject total, Span (low (object own)) (high (object total)))
      (passed own && passed total && can_write_out n s
       && passed (algebra B false [] [] (Running (Un Exp s)) (Running (subject own)))
       && passed (algebra B false [] [] weights (subject total))) _.
  Next Obligation.
    intros s own total [[[[O P]%andb_prop W]%andb_prop A]%andb_prop E]%andb_prop X t k R T K.
    split; [|now apply (sound total P)]. destruct (sound own O X t t R T T) as [Low _].
    generalize (sound _ A X t t R T T) (sound _ E X t k R T K).
    cbn [algebra data fst snd low eval]. intros Own <-. rewrite <- Own in Low.
    rewrite written_sum_value. apply (Rle_trans _ _ _ Low).
    rewrite <- (at_token_value n X s t k t W T). cbn [eval apply1].
    apply (addend_below_sum (fun u => eval n X (at_token u s) t k)), T.
  Qed.

  Program Definition written_out_mean (a : expr) : equal B :=
    Fact (Over Mean a, Bin Div (written_sum n (fun u => at_token u a)) (number (Z.of_nat n # 1)))
      (can_write_out n a) _.
  Next Obligation.
    intros a. at_a_point. evaluate. rewrite written_sum_value. to_reals. rewrite <- INR_IZR_INZ.
    unfold token_mean. f_equal. apply sum_ext. intros u U. now rewrite at_token_value.
  Qed.

  Program Definition written_out_greatest (a : expr) : equal B :=
    Fact (Over Greatest a, written_max n (fun u => at_token u a)) (can_write_out n a) _.
  Next Obligation.
    intros a. at_a_point. evaluate. rewrite written_max_value.
    apply token_max_ext; [lia|]. intros u U. now rewrite at_token_value.
  Qed.
End Rules.
